#include "runtime/components/kafka/member.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/tuple/hash.hpp"

namespace stormlite::kafka {
namespace {

using namespace std::chrono_literals;

constexpr int question_timeout_ms = 3000;
constexpr Duration leaving_timeout = 1s;

Properties member_defaults(const TaskInfo& task) {
  // A static member that returns is handed its old partitions, so other topics need another name.
  const auto topics = static_cast<uint32_t>(hash_bytes(fmt::to_string(fmt::join(topics_in(task.options), ","))));
  return {
      {"group.id", task.options.text("group")},
      {"group.instance.id", fmt::format("stormlite-{}-{}-{:x}-{}", task.run_id, task.component, topics, task.index)},
      {"session.timeout.ms", "10000"},
      {"heartbeat.interval.ms", "500"}};
}

// Takes over a string that librdkafka has allocated.
std::string take_text(rd_kafka_t* handle, char* text) {
  if (text == nullptr) return {};
  std::string copy(text);
  rd_kafka_mem_free(handle, text);
  return copy;
}

}  // namespace

std::vector<std::string> topics_in(const Options& options) {
  std::vector<std::string> topics = options.texts("topic");
  std::ranges::sort(topics);
  topics.erase(std::unique(topics.begin(), topics.end()), topics.end());
  return topics;
}

Properties Member::fixed_properties() {
  return {{"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"},
          {"auto.offset.reset", "earliest"}};
}

void Member::set_callbacks(rd_kafka_conf_t* config) {
  rd_kafka_conf_set_rebalance_cb(config, [](rd_kafka_t* handle, rd_kafka_resp_err_t change, List* list, void*) {
    auto& self = static_cast<Member&>(of(handle));
    self.phase_ = change == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS ? Phase::offered : Phase::recalled;
    self.offer_ = self.answer_of(RD_KAFKA_RESP_ERR_NO_ERROR, list).offsets;
  });
}

Member::Member(Context& context)
    : Client(RD_KAFKA_CONSUMER, context.info().options, member_defaults(context.info()), fixed_properties(),
             set_callbacks, context.waker()),
      context_(context),
      topics_(topics_in(context.info().options)),
      records_(watch(rd_kafka_queue_new(get()))) {
  rd_kafka_poll_set_consumer(get());
  watch(rd_kafka_queue_get_consumer(get()));
  const Owned<List> topics(rd_kafka_topic_partition_list_new(0));
  for (const std::string& topic : topics_)
    rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  if (const auto error = rd_kafka_subscribe(get(), topics.get()))
    throw Error(fmt::format("cannot join the Kafka group: {}", rd_kafka_err2str(error)));
}

Member::~Member() {
  // Closing would keep a static member's place. Unsubscribing gives it up, which clears the member's id.
  rd_kafka_unsubscribe(get());
  const Instant deadline = std::chrono::steady_clock::now() + leaving_timeout;
  while (trouble().empty() && std::chrono::steady_clock::now() < deadline) {
    const Owned<rd_kafka_message_t> ignored(rd_kafka_consumer_poll(get(), 1));
    if (phase_ == Phase::offered || phase_ == Phase::recalled) release();
    if (take_text(get(), rd_kafka_memberid(get())).empty()) {
      rd_kafka_consumer_close(get());  // waits for the broker's answer
      break;
    }
  }
}

void Member::poll() {
  while (const Owned<rd_kafka_message_t> message{rd_kafka_consumer_poll(get(), 0)}) hear_error(*message);
}

void Member::hear_error(const rd_kafka_message_t& message) {
  // A member can be fenced after a broker's restart, with no rival. Only a new client can join again.
  if (const std::string fatal = fatal_error(); !fatal.empty())
    throw Restart(fmt::format("joining the Kafka group anew: {}", fatal), true);
  const std::string_view reason = rd_kafka_message_errstr(&message);
  note_trouble(message.err, reason);
  if (std::exchange(last_reported_, reason) != reason) context_.report("kafka", reason);
}

void Member::read_from(const Offsets& starts) {
  Offsets offsets = starts;
  for (auto& [slot, offset] : offsets) {
    if (offset == no_offset) offset = RD_KAFKA_OFFSET_BEGINNING;
    const Owned<rd_kafka_queue_t> queue(
        rd_kafka_queue_get_partition(get(), topic_of(slot).c_str(), partition_of(slot)));
    rd_kafka_queue_forward(queue.get(), records_);
  }
  if (const auto error = rd_kafka_assign(get(), list_of(offsets).get()))
    throw Error(fmt::format("cannot read the Kafka partitions: {}", rd_kafka_err2str(error)));
  phase_ = Phase::reading;
}

void Member::release() {
  rd_kafka_assign(get(), nullptr);
  phase_ = Phase::joining;
}

size_t Member::fetch(std::span<rd_kafka_message_t*> messages) {
  return std::max<ssize_t>(0, rd_kafka_consume_batch_queue(records_, 0, messages.data(), messages.size()));
}

int64_t Member::log_start(Slot slot) const {
  int64_t start = no_offset;
  int64_t end = no_offset;
  rd_kafka_get_watermark_offsets(get(), topic_of(slot).c_str(), partition_of(slot), &start, &end);
  return start;
}

void Member::commit(const Offsets& offsets) {
  const auto on_answer = [](rd_kafka_t* handle, rd_kafka_resp_err_t error, List* list, void* /*opaque*/) {
    auto& self = static_cast<Member&>(of(handle));
    self.commit_ = self.answer_of(error, list);
    self.committing_ = false;
  };
  const Owned<rd_kafka_queue_t> answers(rd_kafka_queue_get_consumer(get()));
  const auto error = rd_kafka_commit_queue(get(), list_of(offsets).get(), answers.get(), on_answer, nullptr);
  committing_ = error == RD_KAFKA_RESP_ERR_NO_ERROR;
}

Answer Member::ask_ends(Offsets partitions) const {
  if (partitions.empty()) return {};
  for (auto& [slot, time] : partitions) time = RD_KAFKA_OFFSET_END;
  const Owned<List> list = list_of(partitions);
  return answer_of(rd_kafka_offsets_for_times(get(), list.get(), question_timeout_ms), list.get());
}

Answer Member::ask_starts(const Offsets& partitions, const Offsets& from_end) const {
  const Owned<List> list = list_of(partitions);
  Answer starts;
  if (!partitions.empty()) starts = answer_of(rd_kafka_committed(get(), list.get(), question_timeout_ms), list.get());
  if (starts.error) return starts;
  starts.cluster_id = take_text(get(), rd_kafka_clusterid(get(), question_timeout_ms));

  Offsets unknown = from_end;
  std::erase_if(unknown, [&](const auto& each) { return starts.offsets[each.first] != no_offset; });
  if (unknown.empty()) return starts;
  Answer ends = ask_ends(unknown);
  if (ends.error) return ends;
  // So that a crash before the first checkpoint does not pick a later end. A rebalance may refuse it.
  rd_kafka_commit(get(), list_of(ends.offsets).get(), 0);
  for (const auto& [slot, end] : ends.offsets) starts.offsets[slot] = end;
  return starts;
}

Slot Member::slot_of(std::string_view topic, int32_t partition) const {
  return static_cast<Slot>(1 + partition * topics_.size() + (std::ranges::find(topics_, topic) - topics_.begin()));
}

Owned<Member::List> Member::list_of(const Offsets& offsets) const {
  Owned<List> list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [slot, offset] : offsets)
    rd_kafka_topic_partition_list_add(list.get(), topic_of(slot).c_str(), partition_of(slot))->offset = offset;
  return list;
}

Answer Member::answer_of(rd_kafka_resp_err_t error, const List* list) const {
  Answer answer{.error = error};
  if (list == nullptr) return answer;
  for (const rd_kafka_topic_partition_t& each : std::span(list->elems, list->cnt)) {
    if (each.err && !answer.error) answer.error = each.err;
    answer.offsets[slot_of(each.topic, each.partition)] = std::max(each.offset, no_offset);
  }
  return answer;
}

}  // namespace stormlite::kafka
