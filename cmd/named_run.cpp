#include "cmd/named_run.hpp"

#include <fmt/core.h>

#include "runtime/topology/mistakes.hpp"

namespace stormlite {

std::vector<Parameter> name_parameters(const std::vector<Parameter>& more) {
  std::vector<Parameter> parameters = more;
  parameters.insert(parameters.begin(), {.name = "NAME", .help = "The topology", .count = Parameter::Count::required});
  return parameters;
}

RunFolder folder_from(const Arguments& arguments) {
  const std::string& name = arguments.text("NAME");
  RunFolder folder(name);
  if (folder.was_started()) return folder;
  const std::vector<std::string> names = RunFolder::names();
  throw UsageError(fmt::format(
      "no topology named \"{}\" has been started; {}", name,
      names.empty() ? RunFolder::home().string() + " holds none at all" : suggest(name, names, "topologies")));
}

void require_orderly_end(const RunFolder& folder) {
  // A stale status is that of a dead supervisor whose workers have yet to go.
  if (const Status status = read_status(folder); status.state == "interrupted" || (status.stale && status.is_live()))
    throw Error(folder.name() + " was interrupted: its supervisor died. Start it again to resume.");
}

Status command_running(const RunFolder& folder, std::string_view request) {
  if (std::optional<Status> status = send_command(folder, request)) return std::move(*status);
  throw Error(fmt::format("{} is not running; its state is {}", folder.name(), read_status(folder).state));
}

}  // namespace stormlite
