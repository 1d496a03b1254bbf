#pragma once

#include <deque>

#include "cmd/display/terminal.hpp"
#include "runtime/run/status.hpp"

namespace stormlite {

// Speed and time left, from the statuses of the last few seconds: a resumed run does not start at nothing.
class ProgressMeter {
 public:
  void observe(const Status& status);

  // A bar with its percentage and the time left. Empty unless every spout has "done" and "total" gauges.
  Line bar() const;
  double acked_per_second() const;

 private:
  struct Sample {
    double time = 0;
    double acked = 0;
    double done = 0;
  };

  double rate_of(double Sample::* figure) const;

  std::deque<Sample> samples_;
  double total_ = 0;
};

}  // namespace stormlite
