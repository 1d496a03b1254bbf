#include "runtime/coordination/rates.hpp"

namespace stormlite {

Rates::Rates(const Layout& layout, Board& board, Instant now)
    : layout_(layout), board_(board), glanced_at_(now), seen_(layout.tasks().size()), rates_(seen_.size()) {
  samples_.emplace_back(now, rates_.size());
}

void Rates::clear() { std::ranges::fill(rates_, OfTask{}); }

void Rates::restart(Instant now) {
  sample(now);
  samples_.pop_front();
  clear();
}

void Rates::glance(Instant now) {
  const Duration span = now - std::exchange(glanced_at_, now);
  // A worker that is frozen cannot count its queue, but its senders run out of credit.
  std::array<bool, max_tasks + 1> is_awaited{};
  for (const TaskPlan& task : layout_.tasks())
    if (running_beside(task) == TaskId{}) is_awaited.at(number_of(*board_[task.id].blocked_by)) = true;

  for (const TaskPlan& task : layout_.tasks()) {
    const TaskBoard& board = board_[task.id];
    Seen& seen = seen_[number_of(task.id) - 1];
    const TaskId blocker = *board.blocked_by;
    const Holdup holdup = *board.source.holdup;
    const TaskId running = running_beside(task);
    seen.holdups.at(number_of(holdup)) += span;
    if (blocker != TaskId{}) {
      seen.blocked += span;
      seen.blocker = blocker;
    } else if (holdup == Holdup::none && running == TaskId{} &&
               (*board.queued_bytes > 0 || is_awaited.at(number_of(task.id)))) {
      seen.stalled += span;
    }

    const Duration busy = *board.busy;
    const bool in_same_call = std::exchange(seen.busy, busy) == busy && running == task.id;
    seen.in_call = in_same_call ? seen.in_call + span : Duration();
    const uint64_t first = *board.source.first_undecided;
    const bool is_stuck = std::exchange(seen.first_undecided, first) == first && *board.source.pending > 0;
    seen.undecided_for = is_stuck ? seen.undecided_for + span : Duration();
    const CheckpointId oldest = *board.oldest_unpublished;
    const bool is_unpublished = std::exchange(seen.oldest_unpublished, oldest) == oldest && oldest != CheckpointId{};
    seen.unpublished_for = is_unpublished ? seen.unpublished_for + span : Duration();
  }
}

bool Rates::sample(Instant now) {
  glance(now);
  while (samples_.size() > 1 && now - samples_[1].first >= std::chrono::seconds(1)) samples_.pop_front();
  std::vector<Totals>& totals = samples_.emplace_back(now, 0).second;
  const auto& [then, earlier] = samples_.front();
  const std::chrono::duration<double> span = now - then;
  // A rollback turns some totals back.
  const auto rate = [&](uint64_t from, uint64_t to) {
    return static_cast<double>(to - std::min(from, to)) / span.count();
  };

  bool active = false;
  for (const TaskPlan& task : layout_.tasks()) {
    const TaskBoard& board = board_[task.id];
    const Totals& before = earlier[totals.size()];
    const Seen& seen = seen_[totals.size()];
    OfTask& rates = rates_[totals.size()];
    Totals& after = totals.emplace_back(Totals{*board.executed, *board.emitted, seen});
    HoldupTimes holdups;
    std::ranges::transform(seen.holdups, before.seen.holdups, holdups.begin(), std::minus());
    active |= rates.executed + rates.emitted > 0;
    rates = {.executed = rate(before.executed, after.executed),
             .emitted = rate(before.emitted, after.emitted),
             .busy = std::clamp((after.busy() - before.busy()) / span, 0.0, 1.0),
             .blocked_by = seen.blocked - before.seen.blocked > span / 2 ? seen.blocker : TaskId{},
             .holdup = static_cast<Holdup>(std::ranges::max_element(holdups) - holdups.begin()),
             .undecided_for = seen.undecided_for,
             .unpublished_for = seen.unpublished_for};
    for (size_t bucket = 0; bucket < Histogram::buckets; ++bucket) {
      after.latency[bucket] = board.latency.count(bucket);
      rates.latency[bucket] = after.latency[bucket] - before.latency[bucket];
    }
    active |= rates.executed + rates.emitted > 0;
  }
  return active;
}

}  // namespace stormlite
