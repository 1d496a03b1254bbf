#include "cmd/display/foreground.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "cmd/display/figures.hpp"
#include "cmd/display/status_view.hpp"

namespace stormlite {
namespace {

// The status is shown by the supervisor, which a full pipe or a terminal held by Ctrl-S must not block.
bool stderr_has_room() {
  pollfd stream{STDERR_FILENO, POLLOUT, 0};
  return poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT;
}

}  // namespace

void ProgressLine::show(const Status& status) {
  progress_.observe(status);
  if (!stderr_has_room()) return;
  if (tcgetpgrp(STDERR_FILENO) != getpgrp()) return;  // in the background
  std::fputs(("\r" + render(line_for(status), stderr, window_size(stderr).columns - 1) + "\x1b[K").c_str(), stderr);
  is_shown_ = true;
}

void ProgressLine::erase() const {
  if (is_shown_) std::fputs("\r\x1b[K", stderr);
}

Line ProgressLine::line_for(const Status& status) const {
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

void ObstacleNotes::show(const Status& status) {
  constexpr double patience_seconds = 2;
  for (const Status::Component& component : status.components) {
    Spell& spell = spells_[component.name];
    if (component.obstacle.empty()) spell = {.began = status.uptime};
    if (spell.is_told || status.uptime < spell.began + patience_seconds || !stderr_has_room()) continue;
    print_note(component.name + " is held up: " + component.obstacle);
    spell.is_told = true;
  }
}

}  // namespace stormlite
