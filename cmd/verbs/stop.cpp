#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/end_report.hpp"
#include "cmd/named_run.hpp"

namespace stormlite {
namespace {

Exit stop(const Arguments& arguments) {
  const RunFolder folder = folder_from(arguments);
  if (!is_running(folder)) {
    print_note(fmt::format("{} was not running; its state is {}", folder.name(), read_status(folder).state));
    return Exit::success;
  }
  send_command(folder, fmt::format(R"({{"command": "stop", "now": {}}})", arguments.has("--now")));
  return report_end(*wait_for_end(folder)) == Exit::failed ? Exit::failed : Exit::success;
}

const VerbRegistration registration({
    .name = "stop",
    .alias = "kill",
    .group = Verb::Group::control,
    .summary = "Drain, checkpoint and stop; it can be resumed",
    .example = "stop wordcount",
    .parameters = name_parameters({{.name = "--now", .help = "Do not wait for what is in flight"}}),
    .run = stop,
});

}  // namespace
}  // namespace stormlite
