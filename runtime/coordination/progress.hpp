// Watches whether a topology is getting anywhere: how long a recovery takes, how long to wait before a restart, and
// when a finite input should give up.
#pragma once

#include "runtime/coordination/cluster.hpp"

namespace stormlite {

class Progress {
 public:
  struct Recovery {
    Duration duration;
    bool rollback;
  };

  Progress(const Layout& layout, Board& board, Instant now);

  // Returns how long to wait before the restart. `unexplained` is the cause, if no record and no user can be behind it.
  Duration note_death(Instant now, bool rollback, bool blameless, std::optional<std::string> unexplained);
  void forget_distant_deaths(Instant now);
  // `whole` if every worker is up. Returns whether it is timing something, and so wants to look again very soon.
  bool observe(Instant now, bool whole);
  // Why to give up, if it is time to.
  std::optional<std::string> reason_to_give_up(Instant now) const;
  // What holds back the output that is unpublished, if all of it has been waiting for a server that is down.
  std::optional<std::string> outage_of_all_output(Instant now) const;

  bool finite() const { return finite_; }
  bool in_crash_loop() const { return deaths_in_a_row_ > free_deaths; }
  // How many unexplained deaths in a row, with no progress between them, have had the same cause.
  uint32_t identical_crashes() const { return crashing_since_ == never ? 0 : identical_crashes_; }
  std::optional<Duration> first_ack_after() const { return first_ack_after_; }
  std::optional<Recovery> last_recovery() const { return last_recovery_; }

 private:
  static constexpr uint32_t free_deaths = 3;

  struct Recovering {
    Instant since;
    bool rollback = false;
    std::map<TaskId, MessageNumber> targets;
  };

  const Layout& layout_;
  Board& board_;
  Instant started_;
  bool finite_;

  std::map<TaskId, uint64_t> high_water_;
  uint32_t deaths_in_a_row_ = 0;
  Instant last_death_{};
  Instant crashing_since_ = never;
  std::string crash_cause_;
  uint32_t identical_crashes_ = 0;
  std::map<TaskId, Instant> obstructed_since_;

  std::optional<Recovering> recovering_;
  std::optional<Recovery> last_recovery_;
  std::optional<Duration> first_ack_after_;
};

}  // namespace stormlite
