#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

Exit kill_worker(const Arguments& arguments) {
  const std::string& task = arguments.text("TASK");
  const RunFolder folder = folder_from(arguments);
  command_running(folder, fmt::format(R"({{"command": "kill-worker", "task": {}}})", to_json(Value(task))));
  print_note(fmt::format("Killed the worker of {}. `stormlite events {}` shows what follows.", task, folder.name()));
  return Exit::success;
}

const VerbRegistration registration({
    .name = "kill-worker",
    .group = Verb::Group::control,
    .summary = "Send SIGKILL to a worker, to watch it recover",
    .example = "kill-worker wordcount words:1",
    .parameters = name_parameters({{.name = "TASK",
                                    .help = "A task that it hosts, like words:1 or acker:0",
                                    .count = Parameter::Count::required}}),
    .run = kill_worker,
});

}  // namespace
}  // namespace stormlite
