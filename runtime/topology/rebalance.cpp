#include "runtime/topology/rebalance.hpp"

#include <fmt/core.h>

namespace stormlite {
namespace {

bool keeps_keys_together(const ComponentPlan& component) {
  for (size_t input = 0; input < component.shape.keys.size(); ++input) {
    const InputPlan& plan = component.inputs[input];
    const std::vector<size_t> key = component.input_streams[input].positions_of(component.shape.keys[input]);
    if (key.empty() ? plan.grouping != Grouping::global : plan.grouping != Grouping::fields || plan.key_fields != key)
      return false;
  }
  return true;
}

void rescale(ComponentPlan& component, int64_t tasks, const std::filesystem::path& folder) {
  const auto refuse = [&](std::string_view why) {
    throw Error(fmt::format("{} cannot have {} tasks: {}", component.name, tasks, why));
  };
  if (tasks < 1 || tasks > static_cast<int64_t>(max_tasks)) refuse(fmt::format("the range is 1 to {}", max_tasks));
  if (static_cast<size_t>(tasks) == component.parallelism) return;
  component.parallelism = tasks;
  const Shape shape = component.type->describe(
      {component.name, component.options, component.input_streams, component.parallelism, folder,
       [&](std::string_view /*option*/, const std::string& message) { refuse(message); }});
  if (tasks > 1 && !shape.single_task_reason.empty()) refuse(shape.single_task_reason);
  if (!shape.rescalable) refuse("its saved state belongs to the tasks that it has");
  if (tasks > 1 && !keeps_keys_together(component)) refuse("its input is not grouped by its keys");
}

}  // namespace

Topology rebalanced(Topology topology, const std::map<std::string, int64_t>& parallelism) {
  if (topology.settings.ackers == 0) throw Error(R"(with "ackers": 0 there is no checkpoint to rebalance from)");
  if (topology.limit) throw Error("a trial with --limit cannot be rebalanced");
  for (const auto& [name, tasks] : parallelism)
    rescale(topology.components[&component_named(topology, name) - topology.components.data()], tasks,
            topology.file.parent_path());
  size_t total = topology.settings.ackers;
  for (const ComponentPlan& component : topology.components) total += component.parallelism;
  if (total > max_tasks) throw Error(fmt::format("that makes {} tasks, and the limit is {}", total, max_tasks));
  return topology;
}

}  // namespace stormlite
