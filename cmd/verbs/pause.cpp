#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"

namespace stormlite {
namespace {

Exit hold_spouts(const Arguments& arguments, std::string_view request) {
  const Status status = command_running(folder_from(arguments), request);
  print_note(status.name + " is " + status.state);
  return Exit::success;
}

const VerbRegistration pause_verb({
    .name = "pause",
    .alias = "deactivate",
    .group = Verb::Group::control,
    .summary = "Hold the spouts; what is in flight goes on",
    .example = "pause wordcount",
    .parameters = name_parameters(),
    .run = [](const Arguments& arguments) { return hold_spouts(arguments, R"({"command": "pause"})"); },
});

const VerbRegistration unpause_verb({
    .name = "unpause",
    .alias = "activate",
    .group = Verb::Group::control,
    .summary = "Let the spouts go on",
    .example = "unpause wordcount",
    .parameters = name_parameters(),
    .run = [](const Arguments& arguments) { return hold_spouts(arguments, R"({"command": "unpause"})"); },
});

}  // namespace
}  // namespace stormlite
