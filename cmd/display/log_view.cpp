#include "cmd/display/log_view.hpp"

#include <set>

#include <fmt/core.h>

#include "cmd/display/figures.hpp"

namespace stormlite {
namespace {

Style style_of_event(const std::string& kind) {
  static const std::set<std::string> bad = {"death", "hang", "dead_letter", "mistake", "failed"};
  static const std::set<std::string> good = {"started", "restart", "unpaused", "finished"};
  if (bad.contains(kind)) return Style::bad;
  return good.contains(kind) ? Style::good : Style::warning;
}

// The first line of the text follows `start`, wrapped beneath it, and the other lines follow indented as they are.
std::vector<Line> with_text(Line start, const LogLine& entry, size_t columns) {
  const std::string indent(4, ' ');
  start.insert(start.begin(), {clock_time(entry.time) + "  ", Style::dim});
  if (!entry.task.empty()) start.emplace_back(entry.task + "  ", Style::bold);
  std::string_view text = entry.text;
  const std::string_view first = text.substr(0, text.find('\n'));
  const size_t room = columns - std::min(columns, width_of(start));
  const size_t fits = first.size() <= room ? first.size() : std::min(first.rfind(' ', room), first.size());
  start.emplace_back(std::string(first.substr(0, fits)));

  std::vector<Line> lines{std::move(start)};
  const auto add = [&](const std::vector<Line>& more) { lines.insert(lines.end(), more.begin(), more.end()); };
  add(labelled(indent, first.substr(std::min(fits + 1, first.size())), Style::plain, columns));
  add(labelled(indent, text.substr(std::min(first.size() + 1, text.size()))));
  if (!entry.record.empty()) lines.push_back({{indent + "record ", Style::dim}, entry.record});
  return lines;
}

}  // namespace

std::vector<Line> describe_event(const LogLine& event) {
  return with_text({{fmt::format("{:11} ", event.kind), style_of_event(event.kind)}}, event, usable_columns(stdout));
}

std::vector<Line> describe_output(const LogLine& output) { return with_text({}, output, WindowSize().columns); }

}  // namespace stormlite
