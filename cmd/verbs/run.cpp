
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/display/foreground.hpp"
#include "cmd/end_report.hpp"
#include "cmd/readiness.hpp"
#include "cmd/starting.hpp"

namespace stormlite {
namespace {

// Results that may reach the terminal, also through a pipe, or lines being typed, would run into the progress.
bool terminal_is_free(const Topology& topology) {
  struct stat output{};
  const bool results_go_to_file = fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode);
  return is_terminal(stderr) && (results_go_to_file || !uses_type(topology, "stdout")) &&
         !(uses_type(topology, "stdin") && isatty(STDIN_FILENO) != 0);
}

Exit run_in_foreground(const Arguments& arguments) {
  const Topology topology = topology_to_start(arguments);
  if (arguments.has("--dry-run")) return dry_run(topology, arguments);

  ReadyRun run(topology, arguments);
  Launch launch = run.launch(STDIN_FILENO, STDOUT_FILENO);
  Readiness readiness;
  launch.on_running = [&] { readiness.announce(); };
  ProgressLine progress;
  if (terminal_is_free(topology))
    launch.on_status = [&](const std::string& json) { progress.show(Status::parse(json)); };
  else
    launch.on_status = [notes = ObstacleNotes()](const std::string& json) mutable { notes.show(Status::parse(json)); };
  const Status last = supervise_to_end(launch);
  progress.erase();
  if (last.state != "failed") readiness.announce();  // it may have ended before it was seen running
  return report_end(last);
}

const VerbRegistration registration({
    .name = "run",
    .group = Verb::Group::start,
    .summary = "Run a topology in the foreground, with progress",
    .example = "run topologies/wordcount.json --set input=book.txt",
    .parameters = start_parameters(),
    .run = run_in_foreground,
});

}  // namespace
}  // namespace stormlite
