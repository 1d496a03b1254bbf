#include "runtime/acking/ledger.hpp"

namespace stormlite {

void Ledger::update_early(Serial serial, Edges edges) {
  values_.extend_to(serial + 1);
  values_[serial] ^= edges;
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

bool Ledger::fail_if_failed_early(Serial serial) {
  auto early = early_failures_.extract(serial);
  if (!early) return false;
  values_[serial] = Edges::none;
  verdicts_.failed.emplace_back(serial, std::move(early.mapped()));
  return true;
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
