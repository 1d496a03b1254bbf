#include "cmd/log_view.hpp"

#include <set>
#include <thread>

#include <fmt/core.h>

#include "cmd/figures.hpp"
#include "cmd/named_run.hpp"

namespace stormlite {
namespace {

Style style_of_event(const std::string& kind) {
  static const std::set<std::string> bad = {"death", "hang", "dead_letter", "mistake", "failed"};
  static const std::set<std::string> good = {"started", "restart", "unpaused", "finished"};
  if (bad.contains(kind)) return Style::bad;
  return good.contains(kind) ? Style::good : Style::warning;
}

// The first line of the text ends `start`, and the others follow indented.
std::vector<Line> with_text(Line start, const LogLine& entry) {
  start.insert(start.begin(), {clock_time(entry.time) + "  ", Style::dim});
  if (!entry.task.empty()) start.emplace_back(entry.task + "  ", Style::bold);
  std::vector<Line> lines = labelled("    ", entry.text);
  if (lines.empty()) lines.push_back({""});
  start.push_back(lines.front().back());
  lines.front() = std::move(start);
  if (!entry.record.empty()) lines.push_back({{"    record ", Style::dim}, entry.record});
  return lines;
}

}  // namespace

std::vector<Line> describe_event(const LogLine& event) {
  return with_text({{fmt::format("{:11} ", event.kind), style_of_event(event.kind)}}, event);
}

std::vector<Line> describe_output(const LogLine& output) { return with_text({}, output); }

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
  return Exit::success;
}

}  // namespace stormlite
