#include <fmt/core.h>

#include "runtime/components/redis/fetcher.hpp"
#include "runtime/sdk/receipts.hpp"
#include "runtime/sdk/state_format.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::redis {
namespace {

constexpr StateFormat state_format{.version = 1};  // of the unacknowledged ids

Fetcher::Restored restore(const Context& context) {
  const TaskInfo& task = context.info();
  Fetcher::Restored restored;
  size_t writer = 0;
  for (const std::string& state : context.saved_states()) {
    IdRuns& runs = writer++ % task.parallelism == task.index ? restored.own : restored.of_other_tasks;
    std::ranges::copy(state_format.read<IdRuns>(state), std::back_inserter(runs));
    restored.resumed = true;
  }
  return restored;
}

class RedisSpout final : public Spout {
 public:
  explicit RedisSpout(Context& context) : RedisSpout(context, restore(context)) {}

  Status next(SpoutOutput& out) override {
    Status status = Status::more;
    while (status == Status::more && out.has_room()) {
      if (!unread_.done()) {
        emit(Value::decode(unread_), out);
      } else if (fetcher_.take_page(page_)) {
        unread_ = Reader(page_.view().encoded());
        out.set_flow(0, Flow::active);
      } else {
        out.set_flow(0, fetcher_.caught_up() ? Flow::idle : Flow::active);
        status = Status::waiting;
      }
    }
    next_message_ = out.next_number();
    show_lag();
    return status;
  }

  void poll(SpoutOutput& out) override {
    // A crash may have swallowed the last committed().
    if (!next_message_ && emitted_ > 0) context_.request_checkpoint(false);
    next_message_ = out.next_number();
    if (auto news = fetcher_.take_news()) {
      context_.set_obstacle(news->obstacle);
      for (const auto& [kind, text] : news->notices) context_.report(kind, text);
      news_ = std::move(*news);
    }
    show_lag();
  }

  void set_active(bool active) override { fetcher_.set_active(active); }

  std::string save(CheckpointId checkpoint) override {
    if (next_message_ && std::exchange(emitted_at_save_, emitted_) != emitted_)
      receipts_.add(checkpoint, *next_message_, emitted_);
    return state_format.write<IdRuns>(fetcher_.note_emitted(emitted_));
  }

  void committed(CheckpointId checkpoint, MessageNumber decided) override {
    receipts_.release(checkpoint, decided, [&](uint64_t emitted) { fetcher_.acknowledge_up_to(emitted); });
  }

  bool settled() const override { return fetcher_.settled(); }

 private:
  RedisSpout(Context& context, const Fetcher::Restored& restored)
      : context_(context),
        stream_(context.info().options.text("stream")),
        fetcher_(context.info(), restored, context.waker()) {
    for (const IdRun& run : restored.own) emitted_ += run.count;
  }

  // The tasks' figures are added up, so only the first counts what the group has yet to fetch.
  void show_lag() {
    const int64_t in_hand = std::max<int64_t>(0, static_cast<int64_t>(news_.fetched - emitted_));
    const int64_t lag = in_hand + (context_.info().index == 0 ? news_.lag : 0);
    if (std::exchange(shown_lag_, lag) != lag) context_.set_gauge("lag", lag);
  }

  void emit(Value entry, SpoutOutput& out) {
    ++emitted_;
    if (entry.is(Type::null)) return context_.request_checkpoint(false);
    const TupleView tuple = entry.items();
    const std::string_view id_text = tuple[0].text();
    if (tuple.encoded().size() > max_tuple_bytes) [[unlikely]] {
      next_place_.reset();
      return out.reject(to_json(entry), fmt::format("{}@{}", stream_, id_text),
                        fmt::format("the entry is over the limit of {} MiB for a tuple", max_tuple_bytes >> 20));
    }
    const EntryId id = EntryId::parse(id_text);
    if (id != next_place_) out.set_place(fmt::format("{}@{}-", stream_, id.time), id.sequence);
    next_place_ = EntryId{id.time, id.sequence + 1};
    out.emit_tuple(StreamId::first, tuple);
  }

  Context& context_;
  std::string stream_;
  Fetcher fetcher_;
  Fetcher::News news_;
  std::optional<int64_t> shown_lag_;
  Fetcher::Page page_;
  Reader unread_;
  std::optional<EntryId> next_place_;  // as the runtime counts it
  uint64_t emitted_ = 0;
  uint64_t emitted_at_save_ = 0;
  std::optional<MessageNumber> next_message_;
  Receipts<uint64_t> receipts_;
};

Shape describe_spout(const Proposal& proposal) {
  const Options& options = proposal.options;
  check_server(proposal);
  if (options.text("group").empty()) proposal.mistake("group", "the group needs a name");
  const std::vector<std::string> fields = EntryFormat(options).fields();
  for (auto field = fields.begin(); field != fields.end(); ++field)
    if (std::find(fields.begin(), field, *field) != field)
      proposal.mistake("outputs", fmt::format(R"("{}" would be emitted twice: leave it out)", *field));
  return {.role = Role::spout,
          .streams = {{std::string(default_stream), fields}},
          .rate = options.has("rate") ? std::optional(options.number("rate")) : std::nullopt,
          .consumes_input = true,
          .identity = {{"stream", options.text("stream")}, {"group", options.text("group")}}};
}

const Registration spout_registration(
    {.name = "redis",
     .section = Section::spouts,
     .summary = "Reads a Redis stream as a member of a consumer group",
     .options = with_server_options(
         {{.name = "group", .kind = OptionKind::text, .help = "The consumer group, made if missing", .required = true},
          {.name = "outputs",
           .kind = OptionKind::texts,
           .help = "The entry's fields to emit after `entry_id`; without it, all of them as the object `fields`"},
          {.name = "start",
           .kind = OptionKind::text,
           .help = "Where a new group starts",
           .default_json = R"("beginning")",
           .choices = {"beginning", "end"}},
          {.name = "claim_after",
           .kind = OptionKind::duration,
           .help = "Take over the pending entries of a consumer that has been silent for this long",
           .default_json = R"("30s")",
           .minimum = 2,
           .maximum = 86'400},
          {.name = "rate", .kind = OptionKind::number, .help = "The most entries to read a second", .minimum = 0.001}}),
     .describe = describe_spout,
     .create = construct<RedisSpout>});

}  // namespace
}  // namespace stormlite::redis
