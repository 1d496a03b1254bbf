// Where a topology's tasks run, and which of them talk to each other.
#pragma once

#include "runtime/topology/topology.hpp"

namespace stormlite {

enum class WorkerId : uint16_t {};  // from 0

struct TaskPlan {
  TaskId id;
  std::string name;                // "words:1", "acker:0"
  const ComponentPlan* component;  // nullptr for an acker
  size_t index;                    // among its component's tasks
  WorkerId worker;
  // A source's trees pass through plain bolts and end at committing ones.
  std::vector<TaskId> reach;    // for a source: the tasks that its trees can reach
  std::vector<TaskId> sources;  // the sources that reach this task; for an acker, all that have any reach

  bool is_source() const { return component != nullptr && component->is_source(); }
  bool is_spout() const { return component != nullptr && component->is_spout(); }
  bool has_role(Role role) const { return component != nullptr && component->shape.role == role; }
};

// Refers to the topology, which must outlive it.
class Layout {
 public:
  explicit Layout(const Topology& topology);

  const Topology& topology() const { return topology_; }
  const Settings& settings() const { return topology_.settings; }

  const std::vector<TaskPlan>& tasks() const { return tasks_; }
  const TaskPlan& task(TaskId id) const { return tasks_.at(number_of(id) - 1); }
  const TaskPlan* find_task(std::string_view name) const;
  std::vector<TaskId> tasks_of(const ComponentPlan& component) const;
  const std::vector<TaskId>& ackers() const { return ackers_; }

  const std::vector<WorkerId>& workers() const { return worker_ids_; }
  const std::vector<TaskId>& tasks_of(WorkerId worker) const { return workers_.at(number_of(worker)); }
  // "words:0, words:1"
  std::string name_of(WorkerId worker) const;
  bool hosts(WorkerId worker, Role role) const;
  bool hosts_source(WorkerId worker) const;
  // The other workers that this one exchanges frames with.
  std::vector<WorkerId> peers_of(WorkerId worker) const;

 private:
  void add_tasks();
  void trace_reach();
  bool talks_to(const TaskPlan& from, const TaskPlan& to) const;

  const Topology& topology_;
  std::vector<TaskPlan> tasks_;
  std::vector<TaskId> ackers_;
  std::vector<std::vector<TaskId>> workers_;
  std::vector<WorkerId> worker_ids_;
};

}  // namespace stormlite
