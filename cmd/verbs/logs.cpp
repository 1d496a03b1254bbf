#include <thread>

#include "cmd/display/log_view.hpp"
#include "cmd/named_run.hpp"

namespace stormlite {
namespace {

std::vector<Parameter> log_parameters() {
  return name_parameters({{.name = "--follow", .help = "Print new ones as they come, until it ends", .letter = 'f'},
                          {.name = "--json", .help = "Print one JSON object a line"}});
}

Exit print_log(const Arguments& arguments, std::filesystem::path (RunFolder::*file)() const,
               std::vector<Line> (*describe)(const LogLine&)) {
  const RunFolder folder = folder_from(arguments);
  const bool as_json = arguments.has("--json");
  LineLogReader reader((folder.*file)());
  const auto print_news = [&] {
    reader.read([&](const LogLine& line) { as_json ? print_result(line.json) : print_lines(describe(line)); });
    flush_results();
  };
  for (; arguments.has("--follow") && is_running(folder); std::this_thread::sleep_for(std::chrono::milliseconds(50)))
    print_news();
  print_news();
  if (arguments.has("--follow")) require_orderly_end(folder);
  return Exit::success;
}

const VerbRegistration events_verb({
    .name = "events",
    .group = Verb::Group::look,
    .summary = "Show deaths, restarts, replays and timeouts",
    .example = "events wordcount --follow",
    .parameters = log_parameters(),
    .run = [](const Arguments& arguments) { return print_log(arguments, &RunFolder::events_file, describe_event); },
});

const VerbRegistration logs_verb({
    .name = "logs",
    .group = Verb::Group::look,
    .summary = "Show what the components have printed",
    .example = "logs wordcount --follow",
    .parameters = log_parameters(),
    .run = [](const Arguments& arguments) { return print_log(arguments, &RunFolder::logs_file, describe_output); },
});

}  // namespace
}  // namespace stormlite
