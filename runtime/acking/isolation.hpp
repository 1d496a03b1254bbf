// Decides when a failed message is tried again, and when it is dead.
//
// A failure may be the record's fault, a neighbour's (in a batch, or in a crash), or nobody's (a database is down).
// So a message that nears its last attempt, or was in flight in a repeated crash, or fails amid an outage, becomes a
// suspect. Suspects run in trials, with nothing else in flight: one at first, twice as many after a clean trial, half
// as many after a failed one. A message dies only when it fails alone, at a task that has acked another message since
// it first failed, and that is not failing everything. If other messages have lately failed and then succeeded, it may
// only have been unlucky, so its guilt has to be confirmed by more trials: the more, the more often that has happened.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "runtime/acking/failure.hpp"
#include "runtime/sdk/spout.hpp"

namespace stormlite {

// The pause after the n-th failure in a row: none after the first, then doubling from 10 ms to 2 s.
Duration back_off(uint32_t failures);

class Isolation {
 public:
  struct Case {
    uint32_t attempts = 0;
    uint32_t strikes = 0;  // the attempts that count against it
    Instant first_failure{};
    Failure last;
    bool failed_alone = false;
    Instant failed_alone_at{};
    uint32_t confirmations = 0;  // how long it has gone on failing alone with a witness, in quick trials
    uint32_t witnesses = 0;      // how often the failing task has acked another message between two of its failures
    uint32_t company = 0;        // other messages that had begun to fail since that task's last success
    bool suspect = false;
    bool was_dead = false;
    bool amid_outage = false;     // as its last failure seemed to be
    uint32_t outages_before = 0;  // how many were over by then
  };

  explicit Isolation(std::optional<uint32_t> max_attempts) : max_attempts_(max_attempts) {}

  // Records a failure, and does not yet schedule the message.
  void record(MessageNumber number, Failure failure, bool alone);
  void record_rejection(MessageNumber number, Failure failure);
  // A dead letter that is being retried needs no new evidence: to go back where it was loses nothing.
  void note_retried(MessageNumber number) { cases_[number].was_dead = true; }
  void suspect(MessageNumber number) { cases_[number].suspect = true; }
  // Whether the message should now become a dead letter.
  bool is_condemned(MessageNumber number) const;
  // How long a message that has just failed is to wait.
  Duration pause_for(MessageNumber number) const;
  const Case* case_of(MessageNumber number) const;
  // True if any of these messages had failed before.
  bool note_success(MessageNumber first, size_t count);
  void note_death(MessageNumber number);
  // With no more input to probe with, a task's earlier acks have to serve as the evidence.
  void note_end_of_input() { input_ended_ = true; }
  // So do those from before a resume, which no task remembers.
  void note_acks_before_resume() { acked_before_resume_ = true; }
  // Sources that share tasks share their outages, and any of them may be the one to see it end.
  uint32_t outages_over() const { return outages_over_; }
  void note_outages_over(uint32_t count) { outages_over_ = std::max(outages_over_, count); }

  void schedule(MessageNumber number, Instant due);
  // For a retry that its bolt asked for: it is no suspect for that.
  void postpone(MessageNumber number, Instant due) { replays_.emplace(due, number); }
  MessageNumber take_replay() { return replays_.extract(replays_.begin()).value().second; }
  size_t queued_replays() const { return replays_.size(); }
  Instant next_replay() const { return replays_.empty() ? never : replays_.begin()->first; }
  Instant next_trial() const { return suspects_.empty() ? never : std::max(suspects_.begin()->first, resume_at_); }

  std::vector<MessageNumber> begin_trial(Instant now, size_t most);
  bool in_trial() const { return trial_members_ > 0; }
  bool in_solo_trial() const { return trial_members_ == 1; }
  // Nothing of the trial is in flight any more.
  void end_trial(Instant now);
  // A death has cut the trial short, if there was one. `crashed_together` is 0 unless the crash was a repeated one.
  void cancel_trial(size_t crashed_together);

  // During an outage, fresh messages go out only as probes: a few after each failed trial.
  bool in_outage() const { return outage_; }
  size_t probes() const { return probes_; }
  void use_probes(size_t count) { probes_ -= std::min(count, probes_); }
  // The last failure was one that further attempts will not settle unless something outside changes.
  bool is_hopeless() const { return hopeless_; }

 private:
  using Queue = std::set<std::pair<Instant, MessageNumber>>;
  // The messages whose first failure was at one task, since that task's last success.
  struct Streak {
    Instant newest{};
    uint32_t newcomers = 0;
  };

  bool looks_like_outage(const Case& failed) const;
  bool is_in_doubt(const Case& failed) const;
  uint32_t company_of(const Case& failed) const;
  bool has_witness(const Case& failed) const;
  bool seems_guilty(const Case& failed) const;
  uint32_t confirmations_needed() const;
  uint32_t weight_of(const Failure& failure) const;
  void note_recovery(const Case& recovered);

  std::optional<uint32_t> max_attempts_;
  std::map<MessageNumber, Case> cases_;
  std::map<TaskId, Streak> streaks_;
  Queue replays_;
  Queue suspects_;
  bool input_ended_ = false;
  bool acked_before_resume_ = false;

  Instant newest_failure_{};
  std::optional<Instant> recovered_at_;  // when a message that had failed last succeeded, unless that is long ago
  uint32_t false_alarms_ = 0;            // spells of failure, each ended by the success of one that had failed alone
  Instant false_alarm_at_{};

  Instant trial_began_{};
  size_t trial_size_ = 1;
  size_t trial_ceiling_ = SIZE_MAX;
  size_t trial_members_ = 0;
  bool trial_failed_ = false;
  uint32_t fruitless_trials_ = 0;
  Instant resume_at_{};
  size_t probes_ = 0;
  uint32_t outages_over_ = 0;
  bool outage_ = false;
  bool hopeless_ = false;
};

}  // namespace stormlite
