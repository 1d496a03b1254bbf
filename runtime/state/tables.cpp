// A chunk is values: the table's name and size, then for each entry its key as a list and its packed value, or for an
// erased one its key as bytes.
#include "runtime/state/tables.hpp"

#include "runtime/sdk/state_table.hpp"

namespace stormlite {
namespace {

constexpr size_t chunk_bytes = size_t{1} << 20;
// A sweep starts once the log has twice the live entries and this many more.
constexpr size_t tolerated_waste = 4096;
// Slots swept for each changed entry, which bounds the log at about three times the live entries.
constexpr size_t sweep_pace = 2;

class ChunkLog final : public StateTableBase::Log {
 public:
  ChunkLog(const StateTableBase& table, std::vector<std::string>& chunks) : table_(table), chunks_(chunks) {}

  void erased(TupleView key) override { next_entry().add(Value::of_bytes(key.encoded())); }
  TupleBuilder& changed(TupleView key) override {
    next_entry().add(Value::of_list(key));
    return chunk_;
  }
  void close() {
    if (chunk_.encoded_size() > 0) chunks_.push_back(chunk_.str());
    chunk_.clear();
  }
  size_t entries() const { return entries_; }

 private:
  TupleBuilder& next_entry() {
    if (chunk_.encoded_size() >= chunk_bytes) close();
    if (chunk_.encoded_size() == 0) {
      chunk_.add(table_.name);
      chunk_.add(table_.size());
    }
    ++entries_;
    return chunk_;
  }

  const StateTableBase& table_;
  std::vector<std::string>& chunks_;
  TupleBuilder chunk_;
  size_t entries_ = 0;
};

// Lists each entry as its key followed by its packed value.
class Listing final : public StateTableBase::Log {
 public:
  void erased(TupleView /*key*/) override {}
  TupleBuilder& changed(TupleView key) override {
    entries.emplace_back().add(Value::of_list(key));
    return entries.back();
  }

  std::vector<TupleBuilder> entries;
};

// The size that the table had when the chunk was written; nothing if the chunk is another table's.
std::optional<size_t> take_heading(const StateTableBase& table, Reader& chunk) {
  return Value::decode(chunk).text() == table.name ? std::optional(unpack<size_t>(chunk)) : std::nullopt;
}

// A hint for reserving, so it is held to what the chunks could contain.
size_t last_size(const StateTableBase& table, const SavedTask& task) {
  size_t bytes = 0;
  for (const std::string& chunk : task.chunks) bytes += chunk.size();
  for (auto chunk = task.chunks.rbegin(); chunk != task.chunks.rend(); ++chunk) {
    Reader reader(*chunk);
    if (const std::optional<size_t> size = take_heading(table, reader)) return std::min(*size, bytes);
  }
  return 0;
}

}  // namespace

bool Tables::show(TupleView key, TupleBuilder& members) const {
  bool found = false;
  for (const Attached& attached : tables_) {
    Listing listing;
    attached.table->show(key, listing);
    if (listing.entries.empty()) continue;
    found = true;
    members.add(attached.table->name);
    members.open_list();
    for (const TupleBuilder& entry : listing.entries) members.add(Value::of_list(entry.view()));
    members.close();
  }
  return found;
}

void Tables::attach(StateTableBase& table) {
  tables_.push_back({&table});
  if (saved_.size() == parallelism_) {
    table.reserve(last_size(table, saved_[index_]));
    for (const std::string& chunk : saved_[index_].chunks) restore(table, chunk);
    return;
  }
  size_t keys = 0;
  for (const SavedTask& task : saved_) keys += last_size(table, task);
  table.reserve(keys / parallelism_);
  for (const SavedTask& task : saved_)
    for (const std::string& chunk : task.chunks) take_share(table, chunk);
}

void Tables::restore(StateTableBase& table, std::string_view chunk) {
  Reader reader(chunk);
  if (!take_heading(table, reader)) return;
  for (logged_entries_ += table.restore_run(reader); !reader.done(); logged_entries_ += 1 + table.restore_run(reader))
    table.restore_erasure(TupleView(Value::decode(reader).content()));
}

void Tables::take_share(StateTableBase& table, std::string_view chunk) const {
  Reader reader(chunk);
  if (!take_heading(table, reader)) return;
  while (!reader.done()) {
    const Value entry = Value::decode(reader);
    const TupleView key(entry.content());
    if (entry.is(Type::list)) table.adopt(key, reader);
    const bool is_foreign = owner_of(hash_key(key, table.grouped_by), parallelism_) != index_;
    if (is_foreign || !entry.is(Type::list)) table.restore_erasure(key);
  }
}

void Tables::save(CheckpointId checkpoint, Snapshot& into) {
  size_t live = 0;
  for (const Attached& attached : tables_) live += attached.table->size();
  if (!sweeping_since_ && logged_entries_ > 2 * live + tolerated_waste) {
    sweeping_since_ = checkpoint;
    logged_before_sweep_ = logged_entries_;
    for (Attached& attached : tables_) attached.sweep_cursor = 0;
  }

  bool swept = true;
  for (Attached& attached : tables_) {
    StateTableBase& table = *attached.table;
    ChunkLog log(table, into.saved.chunks);
    // The sweep goes first, while the table still knows which entries it is about to log anyway.
    if (sweeping_since_)
      swept &= table.sweep(log, attached.sweep_cursor, sweep_pace * table.changes() + tolerated_waste);
    table.save_changes(log);
    log.close();
    logged_entries_ += log.entries();
  }

  if (sweeping_since_ && swept) {
    into.drop_chunks_before = std::exchange(sweeping_since_, std::nullopt);
    logged_entries_ -= logged_before_sweep_;
  }
}

}  // namespace stormlite
