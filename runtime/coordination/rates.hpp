// Each task's rates over about the last second, from samples of the board.
#pragma once

#include <deque>

#include "runtime/task/board.hpp"

namespace stormlite {

class Rates {
 public:
  struct OfTask {
    double executed = 0;  // tuples a second
    double emitted = 0;
    double busy = 0;  // the share of the time that it spent working
    Histogram::Counts latency{};
  };

  Rates(const Layout& layout, Board& board, Instant now);

  // Returns whether anything has been happening.
  bool sample(Instant now);
  void clear();
  // Takes the board as it is now for the starting point.
  void restart(Instant now);
  const OfTask& of(TaskId task) const { return rates_[number_of(task) - 1]; }

 private:
  struct Totals {
    uint64_t executed = 0;
    uint64_t emitted = 0;
    Duration busy{};
    Histogram::Counts latency{};
  };

  const Layout& layout_;
  Board& board_;
  std::deque<std::pair<Instant, std::vector<Totals>>> samples_;
  std::vector<OfTask> rates_;
};

}  // namespace stormlite
