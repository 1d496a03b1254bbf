#include "cmd/display/status_view.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cmd/display/figures.hpp"

namespace stormlite {
namespace {

// Lines that each begin with a label.
struct Facts {
  static std::string padded(std::string_view label) { return fmt::format("{:12}", label); }

  void add(std::string_view label, Line content) {
    content.insert(content.begin(), {padded(label), Style::dim});
    lines.push_back(std::move(content));
  }
  void say(std::string_view label, std::string_view text, Style style = Style::plain) {
    for (Line& line : labelled(padded(label), text, style, columns)) lines.push_back(std::move(line));
  }

  size_t columns;
  std::vector<Line> lines;
};

// An error's traceback is left to `events`.
std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

Span count_cell(uint64_t count, Style unless_zero = Style::plain) {
  return {grouped(static_cast<int64_t>(count)), count > 0 ? unless_zero : Style::plain};
}

Line headline_of(const Status& status) {
  Line line = {{status.name, Style::bold}, "  ", state_of(status)};
  if (status.uptime > 0) line.emplace_back((status.is_live() ? " for " : " after ") + time_span(status.uptime));
  if (status.is_live()) line.emplace_back(fmt::format("  supervisor {}", status.supervisor_pid), Style::dim);
  return line;
}

void add_messages(Facts& facts, const Status::Messages& messages) {
  facts.add("Messages", {count_cell(messages.emitted), " emitted, ", count_cell(messages.acked), " acked, ",
                         count_cell(messages.pending), " pending"});
  facts.add("",
            {count_cell(messages.failed, Style::warning), " failed, ", count_cell(messages.timed_out, Style::warning),
             " timed out, ", count_cell(messages.replayed, Style::warning), " replayed, ",
             count_cell(messages.dead, Style::bad), " dead"});
}

std::vector<Line> overview_of(const Status& status, const ProgressMeter& progress, size_t columns) {
  Facts facts{columns};
  if (status.stale) facts.say("Warning", "The supervisor does not answer; this is its last word.", Style::warning);
  facts.say("Error", status.error, Style::bad);
  if (Line bar = progress.bar(); !bar.empty() && status.state != "finished") facts.add("Progress", std::move(bar));
  add_messages(facts, status.messages);
  if (status.dead_letters > 0)
    facts.say("Set aside", fmt::format("{}; see `stormlite dead-letters {}`",
                                       counted(status.dead_letters, "dead letter"), status.name));
  if (const auto& last = status.checkpoint) {
    const std::string age = status.is_live() ? fmt::format(", {} ago", time_span(last->age)) : "";
    facts.say("Checkpoint", fmt::format("{}{}, took {}", last->id, age, time_span(last->duration)));
  }
  if (const auto& last = status.last_recovery) {
    const std::string in_all = status.rollbacks > 0 ? "; " + counted(status.rollbacks, "rollback") + " in all" : "";
    facts.say("Recovery", fmt::format("the last took {}, by {}{}", time_span(last->seconds),
                                      last->rollback ? "rollback" : "replay", in_all));
  }
  if (status.is_live())
    facts.say("Bottleneck", first_line(status.bottleneck),
              status.bottleneck_components.empty() ? Style::plain : Style::warning);
  return facts.lines;
}

Line row_of(const Status::Component& component, const Status& status) {
  const bool live = status.is_live();
  const bool is_blamed = live && std::ranges::count(status.bottleneck_components, component.name) > 0;
  const auto& latency = live && component.recent_latency ? component.recent_latency : component.latency;
  const bool is_spout = component.role == "spout";
  const auto figure = [](uint64_t number) { return compact(static_cast<double>(number)); };
  Line row = {{component.name + (component.tasks > 1 ? fmt::format(" ×{}", component.tasks) : ""),
               is_blamed ? Style::warning : Style::plain},
              component.type,
              is_spout ? "-" : figure(component.executed),
              figure(component.emitted),
              {figure(component.failed), component.failed > 0 ? Style::warning : Style::plain},
              latency ? time_span(latency->p50) : "-",
              latency ? time_span(latency->p99) : "-"};
  if (live)
    row.insert(row.end(),
               {compact(is_spout ? component.emitted_rate : component.executed_rate) + "/s",
                {fmt::format("{:.0f}%", component.busy * 100), component.busy >= 0.9 ? Style::warning : Style::plain},
                is_spout ? "-" : byte_size(component.queued_bytes),
                is_spout ? "-" : figure(component.held)});
  return row;
}

std::vector<Line> components_of(const Status& status, size_t columns) {
  if (status.components.empty()) return {};
  // The titles are as wide as their figures can get, so that a watched table keeps still.
  std::vector<std::string> titles = {"COMPONENT", "TYPE", "   IN", "  OUT", "FAILED", "  P50", "  P99"};
  if (status.is_live()) titles.insert(titles.end(), {"   RATE", "BUSY", "QUEUED", " HELD"});
  std::string alignment = "ll" + std::string(titles.size() - 2, 'r');
  std::vector<Line> rows = {heading(titles)};
  for (const Status::Component& component : status.components) rows.push_back(row_of(component, status));
  // What a narrow window has no room for goes, the least telling first.
  for (const std::string_view title : {"TYPE", "HELD", "OUT", "IN"}) {
    if (width_of(table(rows, alignment).front()) <= columns) break;
    const auto found = std::ranges::find_if(rows[0], [&](const Span& span) { return span.text.ends_with(title); });
    if (found == rows[0].end()) continue;
    const auto column = found - rows[0].begin();
    for (Line& row : rows) row.erase(row.begin() + column);
    alignment.erase(column, 1);
  }
  return table(rows, alignment);
}

std::string gauges_of(const Status::Component& component) {
  std::vector<std::string> gauges;
  for (const auto& [name, value] : component.gauges)
    if (name != "done" && name != "total") gauges.push_back(name + " " + grouped(value));
  return fmt::to_string(fmt::join(gauges, ", "));
}

std::vector<Line> remarks_on_components(const Status& status, size_t columns) {
  Facts facts{columns};
  for (const Status::Component& component : status.components) {
    const std::string who = component.name + ": ";
    if (!component.last_error.empty()) facts.say("Last error", who + first_line(component.last_error), Style::warning);
    if (!status.is_live()) continue;
    if (!component.obstacle.empty() && status.bottleneck.find(component.obstacle) == std::string::npos)
      facts.say("Obstacle", who + component.obstacle, Style::warning);
    if (const std::string gauges = gauges_of(component); !gauges.empty()) facts.say("Gauges", who + gauges);
  }
  return facts.lines;
}

std::vector<Line> workers_of(const Status& status, size_t columns) {
  if (status.workers.empty()) return {};
  std::vector<Line> rows = {heading({"WORKER", "PID", "RESTARTS"})};
  for (const Status::Worker& worker : status.workers) {
    const Span pid = worker.pid ? Span(std::to_string(*worker.pid)) : Span("down", Style::bad);
    rows.push_back({fmt::to_string(fmt::join(worker.tasks, " ")), status.is_live() ? pid : "-",
                    count_cell(worker.restarts, Style::warning)});
  }
  return side_by_side(table(rows, "lrr"), columns);
}

}  // namespace

Span state_of(const Status& status) {
  if (status.state == "failed" || status.state == "interrupted") return {status.state, Style::bad};
  const bool is_well = status.state == "running" || (status.state == "finished" && status.dead_letters == 0);
  return {status.state, is_well ? Style::good : Style::warning};
}

std::vector<Line> describe_status(const Status& status, const ProgressMeter& progress, size_t columns) {
  std::vector<Line> lines = {headline_of(status)};
  for (const auto& section : {overview_of(status, progress, columns), components_of(status, columns),
                              remarks_on_components(status, columns), workers_of(status, columns)}) {
    if (!section.empty()) lines.emplace_back();
    lines.insert(lines.end(), section.begin(), section.end());
  }
  return lines;
}

std::vector<Line> list_statuses(const std::vector<Status>& statuses) {
  if (statuses.empty()) return {{"No topology has been started. `stormlite submit FILE` starts one."}};
  std::vector<Line> rows = {heading({"NAME", "STATE", "UPTIME", "ACKED", "PENDING", "REPLAYED", "DEAD LETTERS"})};
  for (const Status& status : statuses)
    rows.push_back({status.name, state_of(status), time_span(status.uptime), count_cell(status.messages.acked),
                    count_cell(status.messages.pending), count_cell(status.messages.replayed, Style::warning),
                    count_cell(status.dead_letters, Style::bad)});
  return table(rows, "llrrrrr");
}

}  // namespace stormlite
