// Picks the messages that `stormlite trace` follows, by each viewer's filter and rate.
#pragma once

#include "runtime/task/core/pacer.hpp"
#include "runtime/task/protocol/control.hpp"

namespace stormlite {

class Sampler {
 public:
  explicit Sampler(const TaskPlan& plan) : plan_(plan) {}

  void watch(const command::Watch& watch);
  void begin_step(Instant now);
  bool wants_more() const { return hungry_ > 0; }
  // The viewers that take this message, which is in the form of message.hpp.
  std::vector<ViewerId> offer(std::string_view message);

 private:
  struct Viewer {
    TraceRule rule;
    Pacer pacer;
    uint64_t allowance = 0;
  };

  bool matches(const TraceRule& rule, std::string_view message) const;

  const TaskPlan& plan_;
  std::vector<Viewer> viewers_;
  size_t hungry_ = 0;
};

}  // namespace stormlite
