#include "runtime/acking/isolation.hpp"

#include <algorithm>

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// More messages than this failing at a task, with no success between them, is an outage and not a run of bad records.
constexpr uint32_t longest_bad_run = 4;
// At the end of the input, no later success can come to clear that up.
constexpr uint32_t longest_bad_tail = 16;
constexpr size_t largest_trial = 4096;
constexpr uint32_t most_probes_log2 = 6;
// Stands in for max_attempts where that is unlimited, in judging whether to give up.
constexpr uint32_t enough_attempts = 5;

}  // namespace

Duration back_off(uint32_t failures) {
  return failures < 2 ? 0ms : std::min<Duration>(2s, 10ms * (1U << std::min(failures - 2, 8U)));
}

bool Isolation::looks_like_outage(const Case& failed) const {
  return failed.company > (input_ended_ ? longest_bad_tail : longest_bad_run);
}

bool Isolation::has_witness(const Case& failed) const {
  return failed.last.last_success > (input_ended_ ? Instant{} : failed.first_failure);
}

void Isolation::record(MessageNumber number, Failure failure, bool alone) {
  Streak& streak = streaks_[failure.task];
  if (failure.last_success > streak.since_success) streak = {failure.last_success, 0};

  Case& failed = cases_[number];
  if (failed.attempts++ == 0) {
    failed.first_failure = failure.at;
    ++streak.newcomers;
  }
  failed.last = std::move(failure);
  failed.failed_alone = alone;
  failed.company = streak.newcomers;

  outage_ = looks_like_outage(failed);
  failed.strikes = outage_ ? 1 : failed.strikes + 1;
  failed.suspect = alone || (outage_ && failed.attempts > 1) || (max_attempts_ && failed.strikes + 1 >= *max_attempts_);
  hopeless_ = outage_ || (!has_witness(failed) && failed.attempts >= max_attempts_.value_or(enough_attempts));
  trial_failed_ = true;
}

void Isolation::record_rejection(MessageNumber number, Failure failure) {
  Case& rejected = cases_[number];
  ++rejected.attempts;
  rejected.last = std::move(failure);
  outage_ = false;
}

bool Isolation::is_condemned(MessageNumber number) const {
  const Case* failed = case_of(number);
  return failed != nullptr && max_attempts_ && failed->strikes >= *max_attempts_ && failed->failed_alone &&
         has_witness(*failed) && !looks_like_outage(*failed);
}

const Isolation::Case* Isolation::case_of(MessageNumber number) const {
  const auto found = cases_.find(number);
  return found == cases_.end() ? nullptr : &found->second;
}

bool Isolation::close(MessageNumber first, size_t count) {
  bool had_failed = false;
  for (auto open = cases_.lower_bound(first); open != cases_.end() && open->first < first + count;) {
    had_failed |= open->second.attempts > 0;
    open = cases_.erase(open);
  }
  hopeless_ = hopeless_ && !had_failed;
  return had_failed;
}

void Isolation::schedule(MessageNumber number, Instant due) {
  const Case* failed = case_of(number);
  (failed != nullptr && failed->suspect ? suspects_ : replays_).emplace(due, number);
}

std::vector<MessageNumber> Isolation::begin_trial(Instant now, size_t most) {
  std::vector<MessageNumber> members;
  while (members.size() < std::min(trial_size_, most) && next_trial() <= now) {
    // One that has had its attempts goes alone, or it could never be found guilty.
    const Case& next = cases_.at(suspects_.begin()->second);
    const bool goes_alone = max_attempts_ && next.strikes >= *max_attempts_;
    if (goes_alone && !members.empty()) break;
    members.push_back(suspects_.extract(suspects_.begin()).value().second);
    if (goes_alone) break;
  }
  trial_members_ = members.size();
  trial_failed_ = false;
  return members;
}

void Isolation::end_trial(Instant now) {
  if (trial_failed_)
    trial_size_ = std::max<size_t>(1, trial_members_ / 2);
  else
    trial_size_ = suspects_.empty() ? 1 : std::min(largest_trial, 2 * trial_size_);
  trial_members_ = 0;

  fruitless_trials_ = trial_failed_ && hopeless_ ? fruitless_trials_ + 1 : 0;
  probes_ = fruitless_trials_ == 0 ? 0 : size_t{1} << std::min(fruitless_trials_ - 1, most_probes_log2);
  resume_at_ = fruitless_trials_ == 0 ? now : now + back_off(std::min(fruitless_trials_ + 1, 8U));
}

void Isolation::cancel_trial(std::optional<size_t> next_size) {
  trial_members_ = 0;
  trial_size_ = next_size.value_or(trial_size_);
}

}  // namespace stormlite
