// How each task has fared over about the last second, from samples of the board.
#pragma once

#include <deque>

#include "runtime/task/protocol/board.hpp"

namespace stormlite {

class Rates {
 public:
  struct OfTask {
    double executed = 0;  // tuples a second
    double emitted = 0;
    // The share of the time that it worked, or had tuples waiting for its own subprocess or destination.
    double busy = 0;
    TaskId blocked_by{};           // if it waited for a receiver most of the time
    Holdup holdup = Holdup::none;  // a source's commonest
    Duration undecided_for{};      // how long a source's oldest undecided message has been the oldest
    Duration unpublished_for{};    // the same of a sink's oldest committed output
    Histogram::Counts latency{};
  };

  Rates(const Layout& layout, Board& board, Instant now);

  // Notes what each task is doing. Back-pressure comes and goes with every frame, so only many glances can judge it.
  void glance(Instant now);
  // Returns whether anything has been happening.
  bool sample(Instant now);
  void clear();
  // Takes the board as it is now for the starting point.
  void restart(Instant now);
  bool are_known() const { return samples_.size() > 1; }
  const OfTask& of(TaskId task) const { return rates_[number_of(task) - 1]; }

 private:
  using HoldupTimes = std::array<Duration, number_of(Holdup::isolation) + 1>;

  // What the glances add up to.
  struct Seen {
    Duration stalled{};
    Duration blocked{};
    HoldupTimes holdups{};
    TaskId blocker{};
    Duration busy{};     // as the board had it, which leaves out the call in progress
    Duration in_call{};  // that call
    uint64_t first_undecided = 0;
    Duration undecided_for{};
    CheckpointId oldest_unpublished{};
    Duration unpublished_for{};
  };

  struct Totals {
    uint64_t executed = 0;
    uint64_t emitted = 0;
    Seen seen;
    Histogram::Counts latency{};

    Duration busy() const { return seen.busy + seen.in_call + seen.stalled; }
  };

  TaskId running_beside(const TaskPlan& task) const { return *board_[task.worker].running; }

  const Layout& layout_;
  Board& board_;
  Instant glanced_at_;
  std::vector<Seen> seen_;
  std::deque<std::pair<Instant, std::vector<Totals>>> samples_;
  std::vector<OfTask> rates_;
};

}  // namespace stormlite
