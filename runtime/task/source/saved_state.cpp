#include "runtime/task/source/saved_state.hpp"

#include "runtime/tuple/pack.hpp"

namespace stormlite {

Inheritance::Inheritance(const TaskPlan& plan, const command::Begin& begin) {
  const auto found = begin.saved.find(plan.component->name);
  if (found == begin.saved.end()) return;
  saved = found->second;
  finished = !saved.empty();
  for (size_t index = 0; index < saved.size(); ++index) {
    auto state = unpacked<SavedState>(saved[index].state);
    component_states.push_back(std::move(state.component));
    // Keys move between tasks with the parallelism, so then a task is finished only if all were.
    if (index == plan.index || saved.size() != plan.component->parallelism) finished &= state.finished;
    if (index % plan.component->parallelism != plan.index) continue;
    sources.push_back(std::move(state.source));
    applied += state.applied;
  }
}

}  // namespace stormlite
