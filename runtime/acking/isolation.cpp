#include "runtime/acking/isolation.hpp"

#include <algorithm>

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// More other messages than this failing at a task, with no success between them, is an outage and not a run of bad
// records.
constexpr uint32_t longest_bad_run = 3;
// At the end of the input, no later success can come to clear that up.
constexpr uint32_t longest_bad_tail = 15;
constexpr size_t largest_trial = 4096;
constexpr uint32_t most_probes_log2 = 6;
// Stands in for max_attempts where that is unlimited, in judging whether to give up.
constexpr uint32_t enough_attempts = 5;

// Confirming takes most of a second after any recovery, two after an outage, and ten amid one that keeps coming back.
constexpr Duration quick_trial = 80ms;
constexpr uint32_t fewest_confirmations = 8;
constexpr uint32_t confirmations_per_false_alarm = 16;
constexpr uint32_t most_confirmations = 128;
constexpr uint32_t heaviest_trial = 16;
constexpr Duration memory_of_recoveries = 1min;

}  // namespace

Duration back_off(uint32_t failures) {
  return failures < 2 ? 0ms : std::min<Duration>(2s, 10ms * (1U << std::min(failures - 2, 8U)));
}

bool Isolation::looks_like_outage(const Case& failed) const {
  return failed.company > (input_ended_ ? longest_bad_tail : longest_bad_run);
}

// One success between its failures could have come just before an outage, of which the company may be the start.
bool Isolation::is_in_doubt(const Case& failed) const {
  return looks_like_outage(failed) || (failed.company > 0 && failed.witnesses < 2 && !input_ended_);
}

bool Isolation::has_witness(const Case& failed) const {
  return failed.was_dead || failed.witnesses > 0 ||
         (input_ended_ && (acked_before_resume_ || failed.last.last_success != Instant{}));
}

uint32_t Isolation::company_of(const Case& failed) const {
  uint32_t newcomers = 0;
  for (const auto& [task, streak] : streaks_)
    if (streak.newest > failed.last.last_success) newcomers += streak.newcomers;
  return newcomers - std::min(newcomers, failed.first_failure > failed.last.last_success ? 1U : 0U);
}

bool Isolation::seems_guilty(const Case& failed) const {
  return max_attempts_ && failed.strikes >= *max_attempts_ && failed.failed_alone && has_witness(failed) &&
         !is_in_doubt(failed);
}

uint32_t Isolation::confirmations_needed() const {
  if (!recovered_at_) return 0;
  return std::min(most_confirmations, fewest_confirmations + confirmations_per_false_alarm * false_alarms_);
}

// A slow call, a timeout or a crash holds everything up for longer, so fewer of them have to do.
uint32_t Isolation::weight_of(const Failure& failure) const {
  if (failure.kind != Failure::Kind::failed) return heaviest_trial;
  return std::min<int64_t>(1 + std::max(failure.at - trial_began_, Duration{}) / quick_trial, heaviest_trial);
}

void Isolation::record(MessageNumber number, Failure failure, bool alone) {
  newest_failure_ = std::max(newest_failure_, failure.at);
  if (recovered_at_ && failure.at - *recovered_at_ > memory_of_recoveries) {
    recovered_at_.reset();
    false_alarms_ = 0;
  }

  Streak& streak = streaks_[failure.task];
  if (failure.last_success > streak.newest) streak.newcomers = 0;

  Case& failed = cases_[number];
  // Failures in an outage that is over say nothing of the message, and the next outage must not find it half condemned.
  const bool is_newcomer = failed.attempts++ == 0 || failed.outages_before < outages_over_;
  if (is_newcomer) {
    failed.witnesses = 0;
    failed.first_failure = streak.newest = failure.at;
    ++streak.newcomers;
  } else if (failure.last_success > failed.last.at) {
    ++failed.witnesses;
  }
  failed.last = std::move(failure);
  failed.failed_alone = alone;
  failed.company = failed.was_dead ? 0 : company_of(failed);

  outage_ = looks_like_outage(failed);
  failed.amid_outage = outage_ || (failed.company > 0 && failed.attempts > 2 && failed.witnesses == 0);
  failed.outages_before = outages_over_;
  if (outage_ || is_newcomer)
    failed.strikes = 1;
  else if (!is_in_doubt(failed))
    ++failed.strikes;
  if (alone) failed.failed_alone_at = failed.last.at;
  if (seems_guilty(failed)) failed.confirmations += weight_of(failed.last);
  failed.suspect =
      alone || (outage_ && failed.attempts > 1) || (max_attempts_ && failed.attempts + 1 >= *max_attempts_);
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
  return failed != nullptr && seems_guilty(*failed) &&
         (failed->was_dead || failed->confirmations >= confirmations_needed());
}

Duration Isolation::pause_for(MessageNumber number) const {
  const Case& failed = cases_.at(number);
  if (!has_witness(failed) || is_in_doubt(failed)) return back_off(failed.attempts);
  // The failures of whole batches that led up to it are no reason to be slow now.
  if (!seems_guilty(failed)) return back_off(failed.strikes);
  // Uneven, so that the trials cannot keep step with an outage that comes and goes.
  return quick_trial / 2 + quick_trial * (failed.attempts * 7 % 17) / 16;
}

void Isolation::note_recovery(const Case& recovered) {
  recovered_at_ = newest_failure_;
  if (recovered.failed_alone_at <= false_alarm_at_) return;
  false_alarm_at_ = newest_failure_;
  false_alarms_ = std::min(false_alarms_ + 1, most_confirmations);
}

const Isolation::Case* Isolation::case_of(MessageNumber number) const {
  const auto found = cases_.find(number);
  return found == cases_.end() ? nullptr : &found->second;
}

bool Isolation::note_success(MessageNumber first, size_t count) {
  bool had_failed = false;
  for (auto open = cases_.lower_bound(first); open != cases_.end() && open->first < first + count;) {
    had_failed |= open->second.attempts > 0;
    if (open->second.attempts > 0) note_recovery(open->second);
    // Only now is it certain that this was an outage, and not a long run of bad records.
    if (open->second.amid_outage && open->second.outages_before == outages_over_) ++outages_over_;
    open = cases_.erase(open);
  }
  outage_ = false;
  hopeless_ = hopeless_ && !had_failed;
  return had_failed;
}

void Isolation::note_death(MessageNumber number) {
  cases_.erase(number);
  hopeless_ = false;
}

void Isolation::schedule(MessageNumber number, Instant due) {
  const Case* failed = case_of(number);
  (failed != nullptr && failed->suspect ? suspects_ : replays_).emplace(due, number);
}

std::vector<MessageNumber> Isolation::begin_trial(Instant now, size_t most) {
  std::vector<MessageNumber> members;
  while (members.size() < std::min(trial_size_, most) && next_trial() <= now) {
    // One that has crashed a worker or had its attempts goes alone, or it could never be found guilty.
    const Case& next = cases_.at(suspects_.begin()->second);
    const bool goes_alone =
        next.last.kind == Failure::Kind::crashed || (max_attempts_ && next.strikes >= *max_attempts_);
    if (goes_alone && !members.empty()) break;
    members.push_back(suspects_.extract(suspects_.begin()).value().second);
    if (goes_alone) break;
  }
  trial_members_ = members.size();
  trial_failed_ = false;
  trial_began_ = now;
  return members;
}

void Isolation::end_trial(Instant now) {
  if (trial_failed_)
    trial_size_ = std::max<size_t>(1, trial_members_ / 2);
  else
    trial_size_ = suspects_.empty() ? 1 : std::min({largest_trial, trial_ceiling_, 2 * trial_size_});
  if (suspects_.empty()) trial_ceiling_ = SIZE_MAX;
  trial_members_ = 0;

  fruitless_trials_ = trial_failed_ && hopeless_ ? fruitless_trials_ + 1 : 0;
  probes_ = fruitless_trials_ == 0 ? 0 : size_t{1} << std::min(fruitless_trials_ - 1, most_probes_log2);
  resume_at_ = fruitless_trials_ == 0 ? now : now + back_off(std::min(fruitless_trials_ + 1, 8U));
}

void Isolation::cancel_trial(size_t crashed_together) {
  trial_members_ = 0;
  if (crashed_together == 0) return;
  // A crash is dear, so trials shrink fast, and must not grow back to the size that crashed.
  trial_size_ = std::max<size_t>(1, crashed_together / 8);
  trial_ceiling_ = crashed_together > 1 ? crashed_together / 2 : SIZE_MAX;
}

}  // namespace stormlite
