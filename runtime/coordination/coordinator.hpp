// The supervisor without its processes: the life of a run, from the first spawn to the last exit.
//
// When a plain worker or an acker dies, it is started again and the sources replay what they had in flight. When a
// worker with a spout or a committing bolt dies, there is a rollback: every worker is reaped, and a new epoch starts
// from the last checkpoint, exactly as a resumed run does.
#pragma once

#include <set>

#include "runtime/coordination/blame.hpp"
#include "runtime/coordination/progress.hpp"
#include "runtime/coordination/rounds.hpp"
#include "runtime/coordination/strides.hpp"

namespace stormlite {

class Coordinator {
 public:
  enum class Outcome : uint8_t { finished, stopped, failed };

  Coordinator(const Layout& layout, Board& board, Cluster& cluster);

  // These take note; poll() acts. Call it after each of them, and at the time that it returns.
  void on_report(WorkerId worker, Report report);
  void on_death(WorkerId worker, const Death& death);
  void stop(bool drain);
  void set_paused(bool paused);
  // A drill, charged to no message. Throws Error if the worker is not running.
  void kill_worker(WorkerId worker);
  void retry_dead_letters() { retries_wanted_ = true; }
  void watch(command::Watch watch);
  // Throws Error if the task is not running.
  void ask(const command::Query& query);
  // For the first coordinator after a rebalance.
  void continue_from(const Coordinator& earlier);
  Instant poll();

  // Whether every task has started at least once.
  bool has_run() const { return has_run_; }
  bool is_over() const { return phase_ == Phase::exiting && none_alive(); }
  std::optional<Outcome> outcome() const { return outcome_; }
  const std::string& error() const { return error_; }
  Mode mode() const;
  bool is_paused() const { return paused_; }
  Epoch epoch() const { return epoch_; }
  uint64_t restarts(WorkerId worker) const { return workers_[number_of(worker)].restarts; }
  // Why a worker is down and waiting to be started again; empty if none is.
  std::string trouble() const;
  const Rounds& rounds() const { return rounds_; }
  const Progress& progress() const { return progress_; }

 private:
  enum class Phase : uint8_t { rolling_back, starting, running, closing, exiting };

  struct Worker {
    enum class State : uint8_t { down, starting, up, halting, halted };
    State state = State::down;
    Instant start_at{};
    uint64_t restarts = 0;
    bool killed = false;
    std::optional<report::Dying> last_words;  // its own, or the reason that it was killed
    std::optional<CheckpointId> settled;
  };
  using State = Worker::State;
  struct BrokenLink {
    WorkerId reporter;
    WorkerId peer;
    std::string why;
    Instant since;
  };

  Worker& at(WorkerId worker) { return workers_[number_of(worker)]; }
  bool all_in(std::initializer_list<State> states) const;
  bool none_alive() const { return all_in({State::down}); }
  void tell_all(const Command& command);
  void event(std::string kind, std::string task, std::string text);
  void wake_at(Instant time) { wake_at_ = std::min(wake_at_, time); }
  template <class Action>
  void or_fail(Action&& action);

  // coordinator.cpp
  void advance(Instant now);
  void go();
  void feed_retries();
  void on_saved(report::Saved saved);
  void advance_rounds(Instant now);
  void close(Instant now);
  void await_exits(Instant now);
  void conclude(Outcome outcome, const std::string& why);
  Duration pulse_interval(Instant now) const;

  // recovery.cpp
  void begin_epoch();
  command::Begin begin_for(WorkerId worker);
  void spawn(WorkerId worker);
  void on_ready(WorkerId worker);
  void on_link_lost(WorkerId reporter, const report::LinkLost& lost);
  void recover(WorkerId worker, const Death& death);
  void roll_back(Instant begin_at);
  void kill(WorkerId worker, std::optional<report::Dying> why = std::nullopt);
  void mend_broken_link(Instant now);
  void watch_workers(Instant now);

  const Layout& layout_;
  Board& board_;
  Cluster& cluster_;
  std::vector<Worker> workers_;
  std::vector<BrokenLink> broken_links_;
  Rounds rounds_;
  Blame blame_;
  Progress progress_;
  Strides strides_{layout_, board_};

  Phase phase_ = Phase::rolling_back;
  Epoch epoch_{};
  Instant epoch_at_{};  // when it began, or is to begin
  Instant wake_at_ = never;
  Instant next_pulse_{};
  bool has_run_ = false;
  std::string last_death_;

  bool paused_ = false;
  bool asked_to_stop_ = false;
  bool lost_its_reader_ = false;
  Instant drain_until_ = never;  // set by a stop
  Instant exit_by_ = never;
  std::map<TaskId, bool> ended_;  // true if the task finished, false if it stopped
  std::optional<CheckpointId> last_commit_;
  std::map<TaskId, MessageNumber> decided_at_round_;

  command::Watch watch_;
  Instant polled_at_ = never;
  Instant woke_at_{};  // after a gap in its own running

  bool retries_wanted_ = false;
  std::set<DeadLetterId> retries_fed_;

  std::optional<Outcome> outcome_;
  std::string error_;
};

}  // namespace stormlite
