#include "runtime/components/kafka/assignment.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace stormlite::kafka {
namespace {

using namespace std::chrono_literals;
using Phase = Member::Phase;

constexpr Duration survey_interval = 1s;
constexpr Duration retry_interval = 250ms;
constexpr Duration lease_interval = 10ms;

// Once its queue is full (100,000 records or 64 MiB), librdkafka looks at it again only after a second or when the
// broker sends something. A survey makes the broker do so, and is due whenever a part of the queue has been taken.
constexpr size_t weight_of_record = 640;
constexpr size_t survey_after_weight = size_t{16} << 20;

// Stands for the partitions that a rebalance may bring, and so holds event time back until they are known.
constexpr uint32_t unknown_partitions = 0;

}  // namespace

Assignment::Assignment(Context& context, Member& member, Progress& progress)
    : context_(context),
      member_(member),
      progress_(progress),
      starts_at_end_(context.info().options.text("start") == "end"),
      starts_(context.waker()),
      ends_(context.waker()) {}

void Assignment::poll(SpoutOutput& out) {
  member_.poll();
  commit();
  if (member_.phase() == Phase::offered) take_offer(out);
  if (member_.phase() == Phase::recalled) hand_back(out);
  survey(out);

  if (connected_ != member_.trouble().empty()) {
    connected_ = !connected_;
    show_flows(out);
  }
  if (shown_obstacle_ != obstacle()) context_.set_obstacle(shown_obstacle_ = obstacle());
  // Also keeps librdkafka from taking a paused topology for a dead one.
  context_.wake_at(next_survey_);
}

void Assignment::take_offer(SpoutOutput& out) {
  awaits_lease_ = !progress_.own(member_.offer());
  if (awaits_lease_) return context_.wake_at(context_.now() + lease_interval);

  if (const auto starts = starts_.take(); starts && succeeded(*starts)) {
    progress_.adopt(*starts);
    member_.read_from(progress_.owned());
    context_.request_checkpoint(false);
    next_survey_ = context_.now();
    return show_flows(out);
  }
  if (starts_.busy()) return;
  if (context_.now() < next_try_) return context_.wake_at(next_try_);
  // A partition that is added later is read from its beginning, whatever "start" says.
  Offsets from_end = starts_at_end_ && !progress_.has_begun() ? progress_.owned() : Offsets();
  std::erase_if(from_end, [](const auto& each) { return each.second != no_offset; });
  starts_.start([this, offer = member_.offer(), from_end] { return member_.ask_starts(offer, from_end); });
}

void Assignment::hand_back(SpoutOutput& out) {
  if (handover_deadline_ == never) {
    handover_deadline_ = context_.now() + context_.info().message_timeout;
    out.set_flow(unknown_partitions, Flow::active);
    context_.request_checkpoint(true);
  }
  // A commit that arrived after the rebalance could set the next owner's offset back.
  if (member_.committing()) return;
  if (!progress_.all_told()) {
    if (!member_.expelled() && context_.now() < handover_deadline_) return;
    context_.report("handover",
                    "partitions went back to the Kafka group before all that was read of them could be "
                    "committed; another instance that takes them will repeat those records");
  }
  handover_deadline_ = never;
  progress_.own({});
  progress_.return_leases();
  member_.release();
  show_lag();
}

void Assignment::commit() {
  if (const auto answer = member_.take_commit(); answer && succeeded(*answer)) progress_.told(answer->offsets);
  const bool has_partitions = member_.phase() == Phase::reading || member_.phase() == Phase::recalled;
  if (!has_partitions || member_.committing()) return;
  if (context_.now() < next_try_) return context_.wake_at(next_try_);
  if (const Offsets untold = progress_.untold(); !untold.empty()) member_.commit(untold);
}

// Asks where the partitions end, which gives the lag and shows whether their brokers answer.
void Assignment::survey(SpoutOutput& out) {
  if (const auto ends = ends_.take(); ends && succeeded(*ends)) {
    for (const auto& [slot, end] : ends->offsets) {
      Partition& partition = progress_.partitions()[slot];
      partition.end = end;
      if (partition.owned && end > partition.read.offset) set_caught_up(slot, false, out);
    }
    show_lag();
  }
  if (context_.now() < next_survey_ && taken_since_survey_ < survey_after_weight) return;
  next_survey_ = context_.now() + survey_interval;
  if (ends_.busy() || member_.phase() != Phase::reading) return;
  const auto is_quiet = [](const auto& each) { return !each.second.owned || each.second.caught_up; };
  if (connected_ && !member_.has_fetched() && std::ranges::all_of(progress_.partitions(), is_quiet)) return show_lag();
  taken_since_survey_ = 0;
  ends_.start([this, owned = progress_.owned()] { return member_.ask_ends(owned); });
}

void Assignment::note_taken(size_t records, size_t bytes) {
  taken_since_survey_ += std::max(records * weight_of_record, bytes);
}

bool Assignment::succeeded(const Answer& answer) {
  if (answer.error == RD_KAFKA_RESP_ERR_NO_ERROR) {
    member_.clear_trouble();
    return true;
  }
  member_.note_trouble(answer.error, rd_kafka_err2str(answer.error));
  next_try_ = context_.now() + retry_interval;
  return false;
}

void Assignment::set_caught_up(Slot slot, bool caught_up, SpoutOutput& out) {
  progress_.partitions()[slot].caught_up = caught_up;
  out.set_flow(slot, caught_up && connected_ ? Flow::idle : Flow::active);
}

void Assignment::show_flows(SpoutOutput& out) {
  if (member_.phase() != Phase::reading) return;
  const std::vector<Slot> before = std::exchange(announced_, {});
  for (const auto& [slot, partition] : progress_.partitions()) {
    if (!partition.owned) continue;
    announced_.push_back(slot);
    set_caught_up(slot, partition.caught_up, out);
  }
  for (const Slot slot : before)
    if (!progress_.partitions()[slot].owned) out.set_flow(slot, Flow::ended);
  out.set_flow(unknown_partitions, Flow::ended);
}

void Assignment::show_lag() {
  int64_t lag = 0;
  for (const auto& [slot, partition] : progress_.partitions())
    if (partition.owned) lag += std::max<int64_t>(0, partition.end - std::max<int64_t>(0, partition.read.offset));
  context_.set_gauge("lag", lag);
}

std::string_view Assignment::obstacle() const {
  if (!member_.trouble().empty()) return member_.trouble();
  if (member_.phase() == Phase::reading) return {};
  if (member_.phase() == Phase::recalled) return "finishing its partitions for a rebalance of the Kafka group";
  return awaits_lease_ ? "waiting for another task to finish a Kafka partition" : "joining the Kafka group";
}

bool Assignment::settled() const {
  if (!member_.trouble().empty() || member_.phase() == Phase::offered) return true;
  return !member_.committing() && progress_.untold().empty();
}

}  // namespace stormlite::kafka
