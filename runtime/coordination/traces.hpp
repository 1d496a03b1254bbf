// Gathers the steps that tasks report into one story for each traced message.
#pragma once

#include "runtime/task/protocol/control.hpp"

namespace stormlite {

struct Trace {
  struct Step : report::TraceStep {
    size_t attempt;  // from 1
  };

  TaskId source{};
  MessageNumber message = 0;
  std::string place;
  std::vector<ViewerId> viewers;
  std::string outcome;  // "succeeded", "dead" or "interrupted"
  std::vector<Step> steps;
};

class Traces {
 public:
  void add(report::TraceStep step);
  // A rollback or the end: no more is coming of any trace.
  void interrupt();
  // Those whose message is decided, and whose steps have had time to arrive from every worker.
  std::vector<Trace> take_finished(Instant now);
  bool empty() const { return open_.empty(); }

 private:
  struct Open {
    Trace trace;
    std::vector<RootId> attempts;
    Instant due = never;
  };

  std::map<std::pair<TaskId, MessageNumber>, Open> open_;
  // A bolt's step can be read before the source's launch, so they are matched up only at the end.
  std::map<RootId, std::vector<report::TraceStep>> steps_;
};

}  // namespace stormlite
