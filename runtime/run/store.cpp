#include "runtime/run/store.hpp"

#include <array>

#include <fmt/core.h>

#include "runtime/run/store_tables.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {

std::string StoredDeadLetter::json() const {
  static constexpr std::array<std::string_view, 3> kinds = {"message", "tuple", "unreadable"};
  const auto quoted = [](std::string_view text) { return to_json(Value(text)); };
  return fmt::format(
      R"({{"id":{},"time":{:.3f},"kind":"{}","component":{},"bolt":{},"error":{},"attempts":{},"place":{},)"
      R"("retry":{},"record":{}}})",
      number_of(id), time, kinds.at(number_of(letter.kind)), quoted(letter.component), quoted(letter.bolt),
      quoted(letter.error), letter.attempts, quoted(letter.place), marked_for_retry,
      letter.record.empty() ? "null" : letter.record);
}

bool Store::exists(const std::filesystem::path& file) {
  const bool has_files = std::filesystem::exists(file) || std::filesystem::exists(Seal::path_beside(file));
  return has_files && Seal(file).generation() != Seal::no_store;
}

void Store::remove(const std::filesystem::path& file, const std::filesystem::path& keep_in) {
  const std::array<std::filesystem::path, 3> parts = {file, file.string() + "-wal", file.string() + "-shm"};
  if (!keep_in.empty())
    for (const auto& part : {parts[0], parts[1], Seal::path_beside(file)})
      if (std::filesystem::exists(part)) std::filesystem::rename(part, keep_in / part.filename());
  Seal::reset(file);
  for (const auto& part : parts) std::filesystem::remove(part);
}

Store::Store(const std::filesystem::path& file) {
  if (!exists(file)) {
    remove(file);
    File::open(file, O_WRONLY | O_CREAT);  // SQLite would let others read it
  }
  if (!std::filesystem::exists(file)) throw DamagedStore(file, "the file is missing");
  // SQLite would delete the write-ahead log of an empty database.
  if (std::filesystem::is_empty(file) && exists(file)) throw DamagedStore(file, "the file is truncated to nothing");
  tables_ = std::make_unique<Tables>(file);
}

Store::Store(Store&&) noexcept = default;
Store::~Store() = default;

Manifest Store::manifest() const { return tables_->read_manifest(); }
CheckpointId Store::last_checkpoint() const { return manifest().checkpoint; }
uint64_t Store::dead_letter_count() const { return manifest().dead_letters; }

void Store::verify() const {
  Database& database = tables_->database();
  const Database::Transaction one_view(database, Database::Transaction::Access::read);
  if (Database::Rows report = database.query("PRAGMA quick_check(1)"); report.next() && report.bytes(0) != "ok")
    tables_->damaged(report.bytes(0).substr(report.bytes(0).rfind('\n') + 1));
  uint64_t found = 0;
  visit_dead_letters([&](const StoredDeadLetter&) { ++found; });
  if (found != dead_letter_count())
    tables_->damaged(fmt::format("it has {} of its {} dead letters", found, dead_letter_count()));
}

std::vector<SavedTask> Store::load(const std::string& component, const std::vector<bool>& wanted) const {
  const Database::Transaction one_view(tables_->database(), Database::Transaction::Access::read);
  Manifest stored = manifest();
  std::vector<SavedTask> tasks;
  const std::vector<TaskRecord>& records = stored.components[component].tasks;
  for (TaskRecord record : records) {
    if (wanted.size() == records.size() && !wanted[tasks.size()]) record.next_chunk = record.first_chunk;
    tasks.push_back(tables_->read_task({component, tasks.size()}, record));
  }
  return tasks;
}

void Store::commit(CheckpointId checkpoint, const Layout& layout, std::span<const Snapshot> snapshots) {
  tables_->change_and_seal([&](Manifest& stored) {
    stored.checkpoint = checkpoint;
    stored.finished = false;
    stored.tracked = layout.settings().ackers > 0;
    stored.limit = layout.topology().limit;
    Tables::Undecided undecided;
    for (const Snapshot& snapshot : snapshots) {
      const TaskPlan& task = layout.task(snapshot.task);
      const ComponentPlan& component = *task.component;
      ComponentRecord& record = stored.components[component.name];
      if (task.index == 0) record.facts = facts_of(component, layout);
      if (record.tasks.size() != component.parallelism) {
        tables_->erase_tasks(component.name);
        record.tasks.assign(component.parallelism, {});
      }
      tables_->write_task({component.name, task.index}, record.tasks[task.index], checkpoint, snapshot);
      for (const DeadLetterId id : snapshot.retried) tables_->note_taken(id);
      for (const uint64_t payload : snapshot.still_retrying) undecided.emplace(component.name, payload);
      for (const DeadLetter& letter : snapshot.dead_letters) tables_->add_dead_letter(stored, letter);
    }
    stored.dead_letters -= tables_->erase_taken_except(std::move(undecided));
  });
}

void Store::mark_finished() {
  tables_->change_and_seal([](Manifest& stored) { stored.finished = true; });
}

void Store::drop(std::span<const std::string> components) {
  tables_->change_and_seal([&](Manifest& stored) {
    for (const std::string& component : components) {
      stored.components.erase(component);
      tables_->erase_tasks(component);
      stored.dead_letters -= tables_->database().run("DELETE FROM dead_letters WHERE component = ?", {component});
    }
  });
}

std::vector<StoredDeadLetter> Store::dead_letters(DeadLetterId after, size_t most) const {
  return tables_->read_dead_letters(after, most, Tables::Which::all);
}

std::vector<Retry> Store::retries(DeadLetterId after, size_t most) const {
  std::vector<Retry> marked;
  for (StoredDeadLetter& stored : tables_->read_dead_letters(after, most, Tables::Which::to_retry))
    marked.push_back({stored.id, std::move(stored.letter)});
  return marked;
}

void Store::visit_dead_letters(const std::function<void(const StoredDeadLetter&)>& visit) const {
  constexpr size_t page_size = 64;
  for (DeadLetterId after{};;) {
    const auto page = dead_letters(after, page_size);
    for (const StoredDeadLetter& stored : page) visit(stored);
    if (page.size() < page_size) return;
    after = page.back().id;
  }
}

uint64_t Store::mark_for_retry(std::span<const DeadLetterId> ids) {
  uint64_t marked = 0;
  tables_->change([&](Manifest&) {
    Database& database = tables_->database();
    if (ids.empty()) marked = database.run("UPDATE dead_letters SET marked = max(marked, 1) WHERE retryable");
    for (const DeadLetterId id : ids)
      marked +=
          database.run("UPDATE dead_letters SET marked = max(marked, 1) WHERE retryable AND id = ?", {number_of(id)});
  });
  return marked;
}

uint64_t Store::clear_dead_letters(std::span<const DeadLetterId> ids) {
  uint64_t cleared = 0;
  tables_->change([&](Manifest& stored) {
    if (ids.empty()) cleared = tables_->database().run("DELETE FROM dead_letters");
    for (const DeadLetterId id : ids) cleared += tables_->erase_dead_letter(id);
    stored.dead_letters -= cleared;
  });
  return cleared;
}

}  // namespace stormlite
