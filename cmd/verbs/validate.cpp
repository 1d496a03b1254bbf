#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/topology_file.hpp"

namespace stormlite {
namespace {

// For each component, why what it gives may hold repeats, which no bolt downstream can undo; empty if it cannot.
std::vector<std::string> reasons_for_repeats(const Topology& topology) {
  std::vector<std::string> reasons;
  for (const ComponentPlan& component : topology.components) {
    std::string reason = topology.redact(component.shape.inexact_reason);
    for (const InputPlan& input : component.inputs) {
      const ComponentPlan& from = topology.components[input.from];
      if (reason.empty())
        reason = from.shape.inexact_reason.empty() ? reasons[input.from] : from.name + ": " + reasons[input.from];
    }
    reasons.push_back(reason);
  }
  return reasons;
}

std::pair<Span, std::string> guarantee(const ComponentPlan& component, const Settings& settings,
                                       const std::string& repeats) {
  if (component.is_spout()) return {"", ""};
  if (settings.ackers == 0) return {{"at most once", Style::warning}, R"(with "ackers": 0, nothing is replayed)"};
  if (component.shape.role == Role::plain_bolt) return {"at least once", "a replay runs it again"};
  if (!repeats.empty()) return {{"at least once", Style::warning}, repeats};
  return {{"exact", Style::good}, ""};
}

Exit validate(const Arguments& arguments) {
  const Topology topology = topology_from(arguments);
  const std::vector<std::string> repeats = reasons_for_repeats(topology);
  std::vector<Line> rows{heading({"COMPONENT", "TYPE", "TASKS", "GUARANTEE", ""})};
  for (size_t position = 0; position < topology.components.size(); ++position) {
    const ComponentPlan& component = topology.components[position];
    const auto [label, why] = guarantee(component, topology.settings, repeats[position]);
    rows.push_back({component.name,
                    component.type->name + (component.is_spout() ? " spout" : ""),
                    std::to_string(component.parallelism),
                    label,
                    {why, Style::dim}});
  }
  print_result(fmt::format("{} is valid.\n", topology.name));
  print_lines(table(rows, "llrll"));
  return Exit::success;
}

const VerbRegistration registration({
    .name = "validate",
    .group = Verb::Group::start,
    .summary = "Check a topology file, and say which bolts are exact",
    .example = "validate topologies/wordcount.json",
    .parameters = topology_parameters(),
    .run = validate,
});

}  // namespace
}  // namespace stormlite
