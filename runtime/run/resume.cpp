#include "runtime/run/resume.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/run/run_folder.hpp"

namespace stormlite {
namespace {

std::string listed(const std::vector<std::string>& names) { return fmt::format("[{}]", fmt::join(names, ", ")); }

std::string listed(const std::vector<std::vector<std::string>>& keys) {
  std::vector<std::string> lists;
  lists.reserve(keys.size());
  for (const auto& key : keys) lists.push_back(listed(key));
  return keys.empty() ? "none" : fmt::to_string(fmt::join(lists, " and "));
}

std::optional<std::string> changed_option(const ComponentFacts& before, const ComponentFacts& now) {
  std::vector<std::pair<std::string, uint64_t>> differing;
  std::ranges::set_symmetric_difference(before.identity, now.identity, std::back_inserter(differing));
  return differing.empty() ? std::nullopt : std::optional(differing.front().first);
}

// Why the saved state does not fit the component as it is now.
std::optional<std::string> misfit(const ComponentRecord& record, const ComponentPlan& component, const Layout& layout) {
  const ComponentFacts& before = record.facts;
  const ComponentFacts now = facts_of(component, layout);
  if (before.type != now.type) return fmt::format("its type has changed from {} to {}", before.type, now.type);
  if (before.role != now.role) return "it has become another kind of component";
  if (before.keys != now.keys)
    return fmt::format("its keys have changed from {} to {}", listed(before.keys), listed(now.keys));
  if (const auto option = changed_option(before, now))
    return *option == "inputs" ? "the fields of its inputs have changed"
                               : fmt::format("its \"{}\" has changed", *option);
  if (before.fields != now.fields) return "the streams or fields that it emits have changed";
  if (before.sources != now.sources)
    return fmt::format("its state came from {}, and it now reads from {}", listed(before.sources), listed(now.sources));
  if (record.tasks.size() != component.parallelism && !component.shape.rescalable)
    return fmt::format("its parallelism has changed from {} to {}, and its state cannot be shared out anew",
                       record.tasks.size(), component.parallelism);
  return std::nullopt;
}

// Nothing if the run resumes.
std::optional<std::string> reason_to_start_afresh(const Topology& topology, const EarlierRun& earlier,
                                                  const StartRequest& request) {
  const Manifest& saved = earlier.manifest;
  if (number_of(saved.checkpoint) == 0) return "";
  if (request.fresh) return "--fresh was given";
  if (!saved.tracked) return R"(the last run had "ackers": 0)";
  if (saved.finished && !earlier.has_retries)
    return request.reset.empty() ? "the last run finished" : "the last run finished, so --reset has no state to keep";
  if (saved.limit && saved.limit != topology.limit) return "the last run was a trial";
  if (topology.limit && !saved.limit)
    throw Refused(
        fmt::format("a trial with --limit would discard the run of {} that can be resumed; add --name to "
                    "try it under another name, or --fresh to discard that run",
                    topology.name));
  if (topology.settings.ackers == 0)
    throw Refused(fmt::format(R"(cannot resume {} with "ackers": 0, which keeps no checkpoints; undo that, or start )"
                              "from the beginning with --fresh",
                              topology.name));
  return std::nullopt;
}

void refuse_edits(const Topology& topology, const std::map<std::string, std::string>& objections) {
  std::string message = fmt::format("cannot resume {}, because the result would be wrong:", topology.name);
  std::string resets;
  for (const auto& [name, objection] : objections) {
    message += fmt::format("\n  {}: {}", name, objection);
    resets += " --reset " + name;
  }
  throw Refused(
      fmt::format("{}\nUndo the edit, start from the beginning with --fresh, or keep the rest of the state "
                  "and go ahead with{}",
                  message, resets));
}

// A bolt that emitted its totals at the end emits the changed ones again after a retry, and one that adds them up
// would count them twice.
void refuse_second_totals(const Layout& layout, const ResumePlan& plan) {
  for (const TaskPlan& task : layout.tasks()) {
    if (!task.is_source() || task.component->shape.streams.empty() || !plan.kept.contains(task.component->name))
      continue;
    for (const TaskId source : task.sources)
      if (!layout.task(source).is_spout())
        throw Refused(fmt::format(
            "the run has finished, and {} has had the final results of {}, so retrying dead letters could count some "
            "twice; --fresh runs the whole input again, and `dead-letters --clear` drops them",
            task.component->name, layout.task(source).component->name));
  }
}

}  // namespace

ResumePlan plan_resume(const Topology& topology, const EarlierRun& earlier, const StartRequest& request) {
  const auto& saved = earlier.manifest.components;
  for (const std::string& name : request.reset)
    if (find_component(topology, name) == nullptr && !saved.contains(name))
      throw Refused(fmt::format("--reset {}: neither {} nor its checkpoint has such a component", name, topology.name));
  if (const auto reason = reason_to_start_afresh(topology, earlier, request)) return {.why_not = *reason};

  const Layout layout(topology);
  ResumePlan plan{.resumes = true};
  std::map<std::string, std::string> objections;
  for (const auto& [name, record] : saved) {
    const ComponentPlan* component = find_component(topology, name);
    if (request.reset.contains(name)) {
      plan.dropped.push_back(name);
      continue;
    }
    plan.kept.insert(name);
    if (component == nullptr)
      objections[name] = "it has been removed or renamed, and its state would be lost";
    else if (const auto objection = misfit(record, *component, layout))
      objections[name] = *objection;
  }
  for (const ComponentPlan& component : topology.components) {
    if (!component.is_source() || saved.contains(component.name) || request.reset.contains(component.name)) continue;
    for (const std::string& source : facts_of(component, layout).sources)
      if (plan.kept.contains(source))
        objections[component.name] = fmt::format("it is new, and would miss what {} has sent so far", source);
  }
  if (!objections.empty()) refuse_edits(topology, objections);
  if (earlier.manifest.finished) refuse_second_totals(layout, plan);
  return plan;
}

}  // namespace stormlite
