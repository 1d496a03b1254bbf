#include "runtime/acking/ledger.hpp"

namespace stormlite {

void Ledger::open(SerialRun attempts, Edges edges) {
  if (attempts.end() <= opened_below_) return;
  if (attempts.first > opened_below_) pass_over_below(attempts.first);
  values_.extend_to(attempts.end());
  const auto always = [](Edges /*value*/) { return true; };
  while (!early_failures_.empty() && early_failures_.begin()->first < attempts.end()) {
    auto early = early_failures_.extract(early_failures_.begin());
    add(std::exchange(opened_below_, early.key() + 1), early.key(), edges, always);
    values_[early.key()] = Edges::none;
    verdicts_.failed.emplace_back(early.key(), std::move(early.mapped()));
  }
  add(std::exchange(opened_below_, attempts.end()), attempts.end(), edges, always);
}

void Ledger::update(SerialRun attempts, Edges edges) {
  const auto is_undecided = [](Edges value) { return value != Edges::none; };
  add(std::max(attempts.first, values_.first()), std::min(attempts.end(), opened_below_), edges, is_undecided);

  values_.extend_to(attempts.end());
  for (Serial early = std::max(attempts.first, opened_below_); early < attempts.end(); ++early) values_[early] ^= edges;
}

// XORs the edges into each value that counts, and notes the stretches that this brings to zero.
template <class Counts>
void Ledger::add(Serial first, Serial end, Edges edges, Counts counts) {
  Serial zero_from = first;
  for (Serial serial = first; serial < end; ++serial) {
    Edges& value = values_[serial];
    if (counts(value)) {
      value ^= edges;
      if (value == Edges::none) continue;
    }
    if (zero_from < serial) complete(zero_from, serial);
    zero_from = serial + 1;
  }
  if (zero_from < end) complete(zero_from, end);
}

void Ledger::complete(Serial first, Serial end) {
  std::vector<SerialRun>& runs = verdicts_.complete;
  if (runs.empty() || runs.back().end() != first) runs.push_back({first, 0});
  runs.back().count += end - first;
}

void Ledger::pass_over_below(Serial serial) {
  values_.extend_to(serial);
  for (; opened_below_ < serial; ++opened_below_) values_[opened_below_] = Edges::none;
  early_failures_.erase(early_failures_.begin(), early_failures_.lower_bound(serial));
}

void Ledger::fail(Serial serial, Failure failure) {
  if (serial >= opened_below_) {
    early_failures_.try_emplace(serial, std::move(failure));
  } else if (is_pending(serial)) {
    values_[serial] = Edges::none;
    verdicts_.failed.emplace_back(serial, std::move(failure));
  }
}

void Ledger::forget_below(Serial serial) {
  values_.drop_below(serial);
  opened_below_ = std::max(opened_below_, serial);
  early_failures_.erase(early_failures_.begin(), early_failures_.lower_bound(serial));
}

void Ledger::mark_time(Instant now, Duration precision) {
  Serial first_pending = values_.first();
  while (first_pending < opened_below_ && values_[first_pending] == Edges::none) ++first_pending;
  values_.drop_below(first_pending);
  while (!ages_.empty() && ages_.front().below <= first_pending) ages_.pop_front();

  if (first_pending == opened_below_ || (!ages_.empty() && ages_.back().below == opened_below_)) return;
  if (ages_.empty() || ages_.back().opened_by < now) ages_.push_back({opened_below_, now + precision});
  ages_.back().below = opened_below_;
}

void Ledger::fail_opened_by(Instant time, const Failure& failure) {
  for (; oldest() <= time; ages_.pop_front()) {
    for (Serial serial = values_.first(); serial < ages_.front().below; ++serial)
      if (is_pending(serial)) fail(serial, failure);
    values_.drop_below(ages_.front().below);
  }
}

}  // namespace stormlite
