#include "runtime/coordination/rates.hpp"

namespace stormlite {

Rates::Rates(const Layout& layout, Board& board, Instant now)
    : layout_(layout), board_(board), rates_(layout.tasks().size()) {
  samples_.emplace_back(now, rates_.size());
}

void Rates::clear() { std::ranges::fill(rates_, OfTask{}); }

void Rates::restart(Instant now) {
  sample(now);
  samples_.pop_front();
  clear();
}

bool Rates::sample(Instant now) {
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
    OfTask& rates = rates_[totals.size()];
    Totals& after = totals.emplace_back(Totals{*board.executed, *board.emitted, *board.busy});
    active |= rates.executed + rates.emitted > 0;
    rates = {rate(before.executed, after.executed), rate(before.emitted, after.emitted),
             std::min(1.0, (after.busy - before.busy) / span)};
    for (size_t bucket = 0; bucket < Histogram::buckets; ++bucket) {
      after.latency[bucket] = board.latency.count(bucket);
      rates.latency[bucket] = after.latency[bucket] - before.latency[bucket];
    }
    active |= rates.executed + rates.emitted > 0;
  }
  return active;
}

}  // namespace stormlite
