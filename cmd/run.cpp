#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/figures.hpp"
#include "cmd/named_run.hpp"
#include "cmd/readiness.hpp"
#include "cmd/starting.hpp"
#include "cmd/status_view.hpp"

namespace stormlite {
namespace {

// The status is shown by the supervisor, which a full pipe or a terminal held by Ctrl-S must not block.
bool stderr_has_room() {
  pollfd stream{STDERR_FILENO, POLLOUT, 0};
  return poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT;
}

// Without a progress line, a run whose server is down would wait in silence.
class ObstacleNotes {
 public:
  void show(const Status& status) {
    constexpr double patience_seconds = 2;
    for (const Status::Component& component : status.components) {
      Spell& spell = spells_[component.name];
      if (component.obstacle.empty()) spell = {.began = status.uptime};
      if (spell.is_told || status.uptime < spell.began + patience_seconds || !stderr_has_room()) continue;
      print_note(component.name + " is held up: " + component.obstacle);
      spell.is_told = true;
    }
  }

 private:
  struct Spell {
    double began = 0;
    bool is_told = false;
  };
  std::map<std::string, Spell> spells_;
};

// One line on the terminal, rewritten in place.
class ProgressLine {
 public:
  void show(const Status& status) {
    progress_.observe(status);
    if (!stderr_has_room()) return;
    if (tcgetpgrp(STDERR_FILENO) != getpgrp()) return;  // in the background
    std::fputs(("\r" + render(line_for(status), stderr, window_size(stderr).columns - 1) + "\x1b[K").c_str(), stderr);
    is_shown_ = true;
  }

  void erase() const {
    if (is_shown_) std::fputs("\r\x1b[K", stderr);
  }

 private:
  Line line_for(const Status& status) const {
    Line line = progress_.bar();
    if (line.empty()) line.emplace_back(time_span(std::max(1.0, std::floor(status.uptime))));
    if (status.state != "running") line.insert(line.end(), {"  ", state_of(status)});
    line.emplace_back(fmt::format("  {} acked  {}/s", grouped(static_cast<int64_t>(status.messages.acked)),
                                  compact(progress_.acked_per_second())));
    if (status.messages.replayed > 0)
      line.emplace_back("  " + counted(status.messages.replayed, "replay"), Style::warning);
    if (status.dead_letters > 0) line.emplace_back("  " + counted(status.dead_letters, "dead letter"), Style::bad);
    for (const Status::Component& component : status.components)
      if (!component.obstacle.empty())
        line.emplace_back("  " + component.name + ": " + component.obstacle, Style::warning);
    return line;
  }

  ProgressMeter progress_;
  bool is_shown_ = false;
};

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

const VerbRegistration run_verb({
    .name = "run",
    .group = Verb::Group::start,
    .summary = "Run a topology in the foreground, with progress",
    .example = "run topologies/wordcount.json --set input=book.txt",
    .parameters = start_parameters(),
    .run = run_in_foreground,
});

}  // namespace
}  // namespace stormlite
