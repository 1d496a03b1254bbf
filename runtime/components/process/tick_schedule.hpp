#pragma once

#include "runtime/sdk/types.hpp"

namespace stormlite {

// Tells a bolt's regular ticks from the early ones that it gets while it holds tuples. A subprocess's tuples are held
// while it works on them too, and only one that keeps them beyond that is waiting for a tick.
class TickSchedule {
 public:
  explicit TickSchedule(Duration period) : period_(period) {}

  // Call it on each turn, the first of which starts the schedule as it does the task's.
  void start(Instant now) {
    if (next_ == never) next_ = now + period_;
  }
  bool is_early(Instant now) {
    if (now < next_) return true;
    next_ += period_;
    if (next_ <= now) next_ = now + period_;
    return false;
  }

 private:
  Duration period_;
  Instant next_ = never;
};

}  // namespace stormlite
