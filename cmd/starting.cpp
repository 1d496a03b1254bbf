#include "cmd/starting.hpp"

#include <algorithm>

#include "cmd/display/terminal.hpp"
#include "cmd/topology_file.hpp"
#include "runtime/run/client.hpp"
#include "runtime/run/start.hpp"
#include "runtime/sdk/resume_check.hpp"
#include "runtime/task/source/saved_state.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

Start checked_start(const Topology& topology, const RunFolder& folder, const Arguments& arguments) {
  const std::vector<std::string> reset = arguments.texts("--reset");
  Start start(topology, folder, {.fresh = arguments.has("--fresh"), .reset = {reset.begin(), reset.end()}});
  for (const ComponentPlan& component : topology.components) {
    if (!has_resume_check(*component.type)) continue;
    Resumption resumption{component.options, folder.data_folder(component.name)};
    for (const SavedTask& task : start.kept_state(component.name))
      resumption.saved_states.push_back(unpacked<SavedState>(task.state).component);
    try {
      if (!resumption.saved_states.empty()) check_resumption(*component.type, resumption);
    } catch (const Error& objection) {
      throw Refused(topology.redact(component.name + ": " + objection.what()));
    }
  }
  return start;
}

}  // namespace

std::vector<Parameter> start_parameters() {
  return topology_parameters({
      {.name = "--limit", .help = "A trial on the first N messages of each spout", .value = "N"},
      {.name = "--fresh", .help = "Start from the beginning, replacing its own output"},
      {.name = "--reset",
       .help = "Resume without this one's state",
       .value = "COMPONENT",
       .count = Parameter::Count::repeated},
      {.name = "--dry-run", .help = "Say what would be kept, and change nothing"},
  });
}

Topology topology_to_start(const Arguments& arguments) {
  Topology topology = topology_from(arguments);
  if (arguments.has("--limit")) topology.limit = positive_number("--limit", arguments.text("--limit"));
  return topology;
}

bool uses_type(const Topology& topology, std::string_view component_type) {
  return std::ranges::any_of(topology.components,
                             [&](const ComponentPlan& component) { return component.type->name == component_type; });
}

Exit dry_run(const Topology& topology, const Arguments& arguments) {
  const RunFolder folder(topology.name);
  if (folder.was_started() && is_running(folder)) print_note(topology.name + " is running. If it were stopped now:");
  for (const std::string& line : checked_start(topology, folder, arguments).describe()) print_result(line);
  return Exit::success;
}

ReadyRun::ReadyRun(const Topology& topology, const Arguments& arguments)
    : topology_(topology),
      folder_(topology.name),
      lock_(take_name(folder_)),
      store_(checked_start(topology, folder_, arguments).carry_out(print_note)) {}

Launch ReadyRun::launch(int input_fd, int results_fd) {
  return {.topology = topology_,
          .folder = folder_,
          .store = store_,
          .run_id = store_.manifest().run_id,
          .lock_fd = lock_.fd(),
          .input_fd = input_fd,
          .results_fd = results_fd,
          .on_running = [] {}};
}

Status supervise_to_end(const Launch& launch) {
  try {
    return Status::parse(supervise(launch));
  } catch (const std::exception& error) {
    const std::string json = Status::blank(launch.topology.name, "failed", launch.topology.redact(error.what()));
    launch.folder.write_status(json);
    return Status::parse(json);
  }
}

}  // namespace stormlite
