#include "runtime/coordination/traces.hpp"

#include <algorithm>

namespace stormlite {
namespace {

using namespace std::chrono_literals;
using Kind = report::TraceStep::Kind;

constexpr Duration straggling = 30ms;
constexpr size_t most_steps_in_an_attempt = 2000;

}  // namespace

void Traces::add(report::TraceStep step) {
  if (step.kind == Kind::picked || step.kind == Kind::decided) {
    Open& open = open_[{step.task, step.number}];
    if (step.kind == Kind::picked) {
      open.trace = {step.task, step.number, std::move(step.text), std::move(step.viewers)};
    } else {
      open.trace.outcome = std::move(step.text);
      open.due = step.at + straggling;
    }
    return;
  }
  if (step.kind == Kind::launch) open_[{step.task, step.number}].attempts.push_back(step.root);
  std::vector<report::TraceStep>& steps = steps_[step.root];
  if (steps.size() < most_steps_in_an_attempt || step.kind == Kind::verdict) steps.push_back(std::move(step));
}

void Traces::interrupt() {
  for (auto& [key, open] : open_) {
    if (open.trace.outcome.empty()) open.trace.outcome = "interrupted";
    open.due = {};
  }
}

std::vector<Trace> Traces::take_finished(Instant now) {
  std::vector<Trace> finished;
  for (auto entry = open_.begin(); entry != open_.end();) {
    Open& open = (entry++)->second;
    if (open.due > now) continue;
    Trace& trace = finished.emplace_back(std::move(open.trace));
    for (size_t attempt = 0; attempt < open.attempts.size(); ++attempt)
      if (auto steps = steps_.extract(open.attempts[attempt]))
        for (report::TraceStep& step : steps.mapped()) trace.steps.push_back({std::move(step), attempt + 1});
    std::ranges::stable_sort(trace.steps, {}, &Trace::Step::at);
    open_.erase(std::prev(entry));
  }
  // What is left of trees that are over, from a branch that was still running.
  const auto is_orphaned = [&](const auto& entry) {
    return now - entry.second.front().at > 1s &&
           std::ranges::count(entry.second, Kind::launch, &report::TraceStep::kind) == 0;
  };
  std::erase_if(steps_, is_orphaned);
  return finished;
}

}  // namespace stormlite
