#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/components/kafka/assignment.hpp"
#include "runtime/components/kafka/record_format.hpp"

namespace stormlite::kafka {
namespace {

constexpr size_t records_per_fetch = 512;

class KafkaSpout final : public Spout {
 public:
  explicit KafkaSpout(Context& context)
      : context_(context),
        format_(context.info().options),
        progress_(context),
        group_(std::make_unique<Group>(context, progress_)) {}

  ~KafkaSpout() override {
    drop_fetched();
    // A question to a broker that is down cannot be cut short, so it is left to end with the process.
    if (!member_.trouble().empty()) std::ignore = group_.release();
  }

  Status next(SpoutOutput& out) override {
    if (member_.phase() != Member::Phase::reading) return Status::waiting;
    Status status = Status::more;
    size_t records = 0;
    size_t bytes = 0;
    while (out.has_room()) {
      if (unread_.empty()) unread_ = std::span(fetched_).first(member_.fetch(fetched_));
      if (unread_.empty()) {
        status = Status::waiting;
        break;
      }
      const Owned<rd_kafka_message_t> message(unread_.front());
      unread_ = unread_.subspan(1);
      take(*message, out);
      ++records;
      bytes += message->len;
    }
    current_ = {};  // a topic's handle lasts only as long as its messages
    assignment_.note_taken(records, bytes);
    next_message_ = out.next_number();
    return status;
  }

  void poll(SpoutOutput& out) override {
    // The last committed() may have been swallowed by a crash.
    if (!next_message_) context_.request_checkpoint(false);
    next_message_ = out.next_number();
    assignment_.poll(out);
    // The runtime shows a paused spout's partitions as active.
    if (std::exchange(unpaused_, false)) assignment_.show_flows(out);
    if (member_.phase() != Member::Phase::reading) drop_fetched();
  }

  void set_active(bool active) override { unpaused_ = active; }

  std::string save(CheckpointId checkpoint) override { return progress_.save(checkpoint, next_message_); }

  void committed(CheckpointId checkpoint, MessageNumber decided) override {
    progress_.committed(checkpoint, decided);
    context_.wake_at(context_.now());
  }

  bool settled() const override { return assignment_.settled(); }

 private:
  struct Group {
    Group(Context& context, Progress& progress) : member(context), assignment(context, member, progress) {}
    Member member;
    Assignment assignment;
  };

  // Records come in runs of one partition, which is looked up once a run.
  struct Current {
    const rd_kafka_topic_t* handle = nullptr;
    int32_t number = 0;
    Slot slot = 0;
    std::string_view topic;
    Partition* partition = nullptr;
    std::string place_prefix;
    int64_t next_place = no_offset;  // as the runtime counts it
  };

  void take(const rd_kafka_message_t& message, SpoutOutput& out) {
    const bool is_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message.err && !is_end) [[unlikely]]
      return member_.hear_error(message);
    if (message.rkt != current_.handle || message.partition != current_.number) {
      const Slot slot = member_.slot_of(rd_kafka_topic_name(message.rkt), message.partition);
      current_ = {message.rkt, message.partition, slot, member_.topic_of(slot), &progress_.partitions()[slot]};
      current_.place_prefix = RecordFormat::place_prefix(current_.topic, message.partition);
      out.set_partition(slot);
    }
    Partition& partition = *current_.partition;
    if (!partition.owned) [[unlikely]]
      return;
    if (message.offset != partition.read.offset) [[unlikely]]
      jump_to(message.offset);
    if (partition.caught_up != is_end) assignment_.set_caught_up(current_.slot, is_end, out);
    if (is_end) return;
    if (current_.next_place != message.offset) out.set_place(current_.place_prefix, message.offset);
    current_.next_place = format_.emit(message, current_.topic, out) ? message.offset + 1 : no_offset;
    ++partition.read.offset;
  }

  void jump_to(int64_t offset) {
    Partition& partition = *current_.partition;
    const int64_t expected = std::exchange(partition.read.offset, offset);
    context_.request_checkpoint(false);
    const auto report = [&](const std::string& what) {
      context_.report("gap", fmt::format("{} partition {}: {}", current_.topic, current_.number, what));
    };
    if (expected == no_offset) return;
    if (offset < expected) {
      ++partition.read.rewinds;
      report(fmt::format("offset {} is gone, as the topic was truncated or made anew; reading on from {}", expected,
                         offset));
    } else if (const int64_t start = std::min(offset, member_.log_start(current_.slot)); expected < start) {
      report(fmt::format("offsets {} to {} were deleted before they were read", expected, start - 1));
    } else if (offset - expected > 1 && !std::exchange(partition.hole_reported, true)) {
      // A transaction's marker takes up one offset.
      report(fmt::format("offsets {} to {} were compacted away or hold no committed record; more such gaps may follow",
                         expected, offset - 1));
    }
  }

  void drop_fetched() {
    for (rd_kafka_message_t* message : std::exchange(unread_, {})) rd_kafka_message_destroy(message);
  }

  Context& context_;
  RecordFormat format_;
  Progress progress_;
  std::unique_ptr<Group> group_;
  Member& member_ = group_->member;
  Assignment& assignment_ = group_->assignment;
  std::array<rd_kafka_message_t*, records_per_fetch> fetched_{};
  std::span<rd_kafka_message_t*> unread_;
  Current current_;
  bool unpaused_ = false;
  std::optional<MessageNumber> next_message_;
};

Shape describe_spout(const Proposal& proposal) {
  const Options& options = proposal.options;
  const std::vector<std::string> topics = topics_in(options);
  if (topics.empty()) proposal.mistake("topic", "name at least one topic");
  for (const std::string& topic : topics) check_topic_name(proposal, topic);
  if (options.text("group").empty()) proposal.mistake("group", "the group needs a name");
  Properties fixed = Member::fixed_properties();
  fixed["group.instance.id"] = "(one for each task)";
  check_config(proposal, fixed);
  return {.role = Role::spout,
          .streams = {RecordFormat::describe(proposal)},
          .rate = options.has("rate") ? std::optional(options.number("rate")) : std::nullopt,
          .consumes_input = true,
          .identity = {{"topic", fmt::to_string(fmt::join(topics, ","))}, {"group", options.text("group")}}};
}

std::vector<OptionSpec> spout_options() {
  std::vector<OptionSpec> options = {
      {.name = "topic", .kind = OptionKind::texts, .help = "The topic to read, or a list of them", .required = true},
      {.name = "group", .kind = OptionKind::text, .help = "The consumer group", .required = true},
      {.name = "start",
       .kind = OptionKind::text,
       .help = "Where to start if the group has no offsets",
       .default_json = R"("beginning")",
       .choices = {"beginning", "end"}},
      {.name = "rate", .kind = OptionKind::number, .help = "The most records to read a second", .minimum = 0.001}};
  std::ranges::move(RecordFormat::options(), std::back_inserter(options));
  return with_client_options(std::move(options));
}

const Registration spout_registration({.name = "kafka",
                                       .section = Section::spouts,
                                       .summary = "Reads Kafka topics as a member of a consumer group",
                                       .options = spout_options(),
                                       .describe = describe_spout,
                                       .create = construct<KafkaSpout>});

}  // namespace
}  // namespace stormlite::kafka
