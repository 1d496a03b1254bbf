#include "cmd/end_report.hpp"

#include <set>

#include <fmt/core.h>

#include "cmd/display/figures.hpp"
#include "cmd/display/status_view.hpp"
#include "runtime/run/line_log.hpp"
#include "runtime/run/manifest.hpp"
#include "runtime/run/run_folder.hpp"
#include "runtime/run/store.hpp"

namespace stormlite {
namespace {

Exit exit_code_of(const Status& status) {
  if (status.state == "finished") return status.dead_letters > 0 ? Exit::dead_letters : Exit::success;
  if (status.state == "stopped") return status.finite ? Exit::stopped_early : Exit::success;
  return Exit::failed;
}

std::string tally_of(const Status& status) {
  uint64_t restarts = 0;
  for (const Status::Worker& worker : status.workers) restarts += worker.restarts;
  std::string tally = counted(status.messages.acked, "message") + " acked";
  if (status.messages.replayed > 0) tally += ", " + counted(status.messages.replayed, "replay");
  if (restarts > 0) tally += ", " + counted(restarts, "restart");
  if (status.dead_letters > 0) tally += ", " + counted(status.dead_letters, "dead letter");
  return tally;
}

// A run can stop, as when the reader of its output goes, after the whole of its input has been processed.
bool has_reached_end(const Status& status) {
  if (status.state != "stopped") return status.state == "finished";
  const std::filesystem::path store = RunFolder(status.name).store_file();
  return Store::exists(store) && Store(store).manifest().finished;
}

void print_dead_letter_hint(const Status& status) {
  constexpr size_t longest_cause = 200;
  const std::filesystem::path store = RunFolder(status.name).store_file();
  // A run may have failed because its store cannot be read.
  if (status.state != "failed" && Store::exists(store))
    for (const StoredDeadLetter& oldest : Store(store).dead_letters({}, 1)) {
      const std::string& error = oldest.letter.error;
      const Line line{"The first dead letter is from " + oldest.letter.bolt + ": " + error.substr(0, error.find('\n'))};
      print_note(render(line, stderr, longest_cause));
    }
  print_note(fmt::format("`stormlite dead-letters {}` lists them.", status.name));
}

// Whoever runs it in the foreground may never look at the events.
void print_notices(const Status& status) {
  constexpr size_t most_shown = 5;
  static const std::set<std::string> kinds = {"gap", "title", "notice", "handover", "overflow", "mistake"};
  size_t count = 0;
  LineLogReader(RunFolder(status.name).events_file()).read([&](const LogLine& event) {
    if (event.time < status.started_at) return;
    if (kinds.contains(event.kind) && count++ < most_shown)
      print_lines({{{event.task.empty() ? event.text : event.task + ": " + event.text, Style::warning}}}, stderr);
  });
  if (count > most_shown)
    print_note(fmt::format("`stormlite events {}` has {} more.", status.name, count - most_shown));
}

}  // namespace

Exit report_end(const Status& status) {
  const char* preposition = status.state == "finished" ? "in" : "after";
  const std::string rest = fmt::format(" {} {}: {}", preposition, time_span(status.uptime), tally_of(status));
  const bool failed_to_start = status.state == "failed" && status.messages.emitted == 0;
  print_lines({{status.name + " ", state_of(status), failed_to_start ? "" : rest}}, stderr);
  if (!status.error.empty()) print_note(status.error);
  if (status.started_at > 0) print_notices(status);
  if (status.dead_letters > 0) print_dead_letter_hint(status);
  if (status.checkpoint && !failed_to_start && !has_reached_end(status)) print_note("Start it again to resume.");
  return exit_code_of(status);
}

}  // namespace stormlite
