#include "runtime/topology/layout.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

namespace stormlite {

Layout::Layout(const Topology& topology) : topology_(topology) {
  add_tasks();
  trace_reach();
  for (size_t worker = 0; worker < workers_.size(); ++worker) worker_ids_.push_back(static_cast<WorkerId>(worker));
}

void Layout::add_tasks() {
  const auto add = [&](const std::string& name, const ComponentPlan* component, size_t index, size_t worker) {
    const auto id = static_cast<TaskId>(tasks_.size() + 1);
    tasks_.push_back({id, fmt::format("{}:{}", name, index), component, index, static_cast<WorkerId>(worker)});
    workers_.resize(std::max(workers_.size(), worker + 1));
    workers_[worker].push_back(id);
    return id;
  };
  const size_t packed_into = settings().workers.value_or(max_tasks);
  for (const ComponentPlan& component : topology_.components)
    for (size_t index = 0; index < component.parallelism; ++index)
      add(component.name, &component, index, tasks_.size() % packed_into);
  for (size_t index = 0; index < settings().ackers; ++index)
    ackers_.push_back(add("acker", nullptr, index, workers_.size()));
}

void Layout::trace_reach() {
  const auto& components = topology_.components;
  std::vector<std::set<TaskId>> sources(components.size());
  for (size_t position = 0; position < components.size(); ++position) {
    for (const InputPlan& input : components[position].inputs) {
      if (components[input.from].is_source())
        for (const TaskId source : tasks_of(components[input.from])) sources[position].insert(source);
      else
        sources[position].insert(sources[input.from].begin(), sources[input.from].end());
    }
    for (const TaskId id : tasks_of(components[position])) {
      tasks_[number_of(id) - 1].sources.assign(sources[position].begin(), sources[position].end());
      for (const TaskId source : sources[position]) tasks_[number_of(source) - 1].reach.push_back(id);
    }
  }
  for (const TaskId acker : ackers_)
    for (const TaskPlan& source : tasks_)
      if (!source.reach.empty()) tasks_[number_of(acker) - 1].sources.push_back(source.id);
}

const TaskPlan* Layout::find_task(std::string_view name) const {
  const auto found = std::ranges::find(tasks_, name, &TaskPlan::name);
  return found == tasks_.end() ? nullptr : &*found;
}

std::vector<TaskId> Layout::tasks_of(const ComponentPlan& component) const {
  std::vector<TaskId> ids;
  for (const TaskPlan& candidate : tasks_)
    if (candidate.component == &component) ids.push_back(candidate.id);
  return ids;
}

std::string Layout::name_of(WorkerId worker) const {
  std::string names;
  for (const TaskId id : tasks_of(worker)) names += (names.empty() ? "" : ", ") + task(id).name;
  return names;
}

bool Layout::hosts(WorkerId worker, Role role) const {
  return std::ranges::any_of(tasks_of(worker), [&](TaskId id) { return task(id).has_role(role); });
}

bool Layout::hosts_source(WorkerId worker) const {
  return std::ranges::any_of(tasks_of(worker), [&](TaskId id) { return task(id).is_source(); });
}

bool Layout::talks_to(const TaskPlan& from, const TaskPlan& to) const {
  if (from.component == nullptr) return false;
  if (to.component == nullptr) return true;
  const auto reads_from_it = [&](const InputPlan& input) {
    return &topology_.components[input.from] == from.component;
  };
  const bool hears_verdicts = to.is_source() && std::ranges::count(to.sources, from.id) > 0;
  return hears_verdicts || std::ranges::any_of(to.component->inputs, reads_from_it);
}

std::vector<WorkerId> Layout::peers_of(WorkerId worker) const {
  std::set<WorkerId> peers;
  for (const TaskId own : tasks_of(worker))
    for (const TaskPlan& other : tasks_)
      if (other.worker != worker && (talks_to(task(own), other) || talks_to(other, task(own))))
        peers.insert(other.worker);
  return {peers.begin(), peers.end()};
}

}  // namespace stormlite
