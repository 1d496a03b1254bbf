// Each batch is one transaction, which also sets a marker to the batch's id. A batch that comes again after a kill or
// a lost answer finds its marker, and is not added twice.
#include <fmt/core.h>

#include "runtime/components/publishing/destination.hpp"
#include "runtime/components/publishing/row_format.hpp"
#include "runtime/components/redis/connection.hpp"

namespace stormlite::redis {
namespace {

constexpr std::string_view marker_lifetime_seconds = "2592000";  // 30 days
constexpr size_t piece_bytes = size_t{48} << 10;

bool is_all_null(const Row& row) {
  return row.values.encoded().find_first_not_of(static_cast<char>(Type::null)) == std::string_view::npos;
}

// Stamps sort as their batches do.
std::string stamp_of(BatchId id) { return fmt::format("{:020}-{:010}", number_of(id.checkpoint), id.part); }

class RedisSink final : public Destination {
 public:
  explicit RedisSink(const TaskInfo& task)
      : server_(Server::from(task.options)),
        stream_(task.options.text("stream")),
        marker_prefix_(fmt::format("{}:stormlite:{}:{}:", stream_, task.run_id, task.component)) {
    std::vector<std::string> words = {"XADD", stream_, "*"};
    if (task.options.has("max_length"))
      words.insert(words.end() - 1, {"MAXLEN", "~", std::to_string(task.options.integer("max_length"))});
    for (const std::string& word : words) opening_.argument(word);
    opening_words_ = words.size();
    for (const InputStream& input : task.inputs) {
      std::vector<Commands>& names = names_.emplace_back(input.fields.size());
      for (size_t i = 0; i < names.size(); ++i) names[i].argument(input.fields[i]);
    }
  }

  // Redis does nothing else during a transaction, so they are kept to a few milliseconds.
  Traits traits() const override { return {.name = "Redis", .batch_rows = 4096}; }

  void publish(Batch& batch) override {
    const BatchId id = batch.id();
    const std::string marker = marker_prefix_ + std::to_string(id.writer);
    const std::string stamp = stamp_of(id);
    const std::span<const Row> rows = batch.rows();
    for (const Row& row : rows)
      if (is_all_null(row)) batch.reject(row, "all its fields are null, and a stream's entry needs at least one");
    try {
      if (!connection_) connection_.emplace(server_);
      const std::string last = watch(marker);
      if (const auto previous = batch.previous(); previous && last < stamp_of(*previous) && !deleted_marker_)
        notice_ = fmt::format(R"(Redis {} forgotten entries of {}, as after a crash without "appendfsync always"{})",
                              last.empty() ? "may have" : "has", stream_,
                              last.empty() ? "; or the stream is a new one, or its marker key was evicted" : "");
      if (last < stamp) await_commit(marker, send_transaction(rows, marker, stamp));
      deleted_marker_ = false;
    } catch (const Error& error) {
      connection_.reset();
      throw Unavailable(obstacle_from(server_, error));
    }
  }

  std::string take_notice() override { return std::exchange(notice_, {}); }

 private:
  // Returns the number of entries. They go in pieces, so that Redis reads one while the next is encoded.
  size_t send_transaction(std::span<const Row> rows, std::string_view marker, std::string_view stamp) {
    commands_.clear();
    commands_.add({"MULTI"});
    commands_.add({"SET", marker, stamp, "EX", marker_lifetime_seconds});
    size_t entries = 0;
    for (const Row& row : rows) {
      if (is_all_null(row)) continue;
      add_entry(row);
      ++entries;
      if (commands_.view().size() < piece_bytes) continue;
      connection_->send(commands_);
      commands_.clear();
    }
    commands_.add({"EXEC"});
    connection_->send(commands_);
    return entries;
  }

  void add_entry(const Row& row) {
    const std::vector<Commands>& names = names_[row.stream];
    values_.resize(names.size());
    row.values.unpack(values_);
    const size_t present = values_.size() - std::ranges::count(values_, Type::null, &Value::type);
    commands_.add({}, opening_words_ + 2 * present);
    commands_.append(opening_);
    for (size_t i = 0; i < names.size(); ++i) {
      if (values_[i].is(Type::null)) continue;
      commands_.append(names[i]);
      text_.clear();
      append_plain(text_, values_[i]);
      commands_.argument(text_.view());
    }
  }

  // Returns the stamp of the last batch that Redis has, or nothing.
  std::string watch(std::string_view marker) {
    // WATCH, because the transaction of a killed worker may be on its way still.
    commands_.clear();
    commands_.add({"UNWATCH"});
    commands_.add({"WATCH", marker});
    commands_.add({"XLEN", stream_});  // fails if the key is no stream, which inside the transaction would be too late
    commands_.add({"GET", marker});
    connection_->send(commands_);
    for (int i = 0; i < 3; ++i) connection_->receive();
    const Value last = connection_->receive();
    return std::string(last.is(Type::text) ? last.text() : "");
  }

  void await_commit(std::string_view marker, size_t entries) {
    for (size_t i = 0; i < entries + 2; ++i) connection_->receive();
    try {
      if (connection_->receive().is(Type::null)) throw Error("an earlier attempt at this batch got in its way");
    } catch (const Refusal&) {
      // Redis does not roll back: the marker may be set although the entries were refused.
      deleted_marker_ = true;
      connection_->ask({"DEL", marker});
      throw;
    }
  }

  Server server_;
  std::string stream_;
  std::string marker_prefix_;
  Commands opening_;  // XADD and what follows it, up to the first field
  size_t opening_words_;
  std::vector<std::vector<Commands>> names_;  // for each field of each input
  std::optional<Connection> connection_;
  bool deleted_marker_ = false;
  std::string notice_;
  Commands commands_;
  std::vector<Value> values_;
  Buffer text_;
};

Shape describe_sink(const Proposal& proposal) {
  check_server(proposal);
  return {.role = Role::committing_bolt};
}

const Registration sink_registration(
    {.name = "redis",
     .section = Section::bolts,
     .summary = "Adds each tuple to a Redis stream, exactly once",
     .options = with_server_options({{.name = "max_length",
                                      .kind = OptionKind::integer,
                                      .help = "Trim the stream to about this many entries",
                                      .minimum = 1}}),
     .describe = describe_sink,
     .create = publish_to<RedisSink>});

}  // namespace
}  // namespace stormlite::redis
