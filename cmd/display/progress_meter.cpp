#include "cmd/display/progress_meter.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "cmd/display/figures.hpp"

namespace stormlite {
namespace {

constexpr double remembered_seconds = 10;
constexpr int bar_columns = 20;

std::string repeated(std::string_view piece, int times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

}  // namespace

void ProgressMeter::observe(const Status& status) {
  Sample sample{.time = status.uptime, .acked = static_cast<double>(status.messages.acked)};
  total_ = 0;
  for (const Status::Component& component : status.components) {
    if (component.role != "spout") continue;
    if (!component.gauges.contains("done") || !component.gauges.contains("total")) {
      total_ = 0;
      break;
    }
    sample.done += static_cast<double>(component.gauges.at("done"));
    total_ += static_cast<double>(component.gauges.at("total"));
  }
  // Before its first message, a resumed spout may not have said how far it is.
  if (!samples_.empty() && (samples_.back().acked == 0 || sample.time < samples_.back().time)) samples_.clear();
  samples_.push_back(sample);
  while (samples_.front().time < sample.time - remembered_seconds) samples_.pop_front();
}

double ProgressMeter::rate_of(double Sample::* figure) const {
  const double seconds = samples_.empty() ? 0 : samples_.back().time - samples_.front().time;
  return seconds > 0 ? std::max(0.0, samples_.back().*figure - samples_.front().*figure) / seconds : 0;
}

double ProgressMeter::acked_per_second() const { return rate_of(&Sample::acked); }

Line ProgressMeter::bar() const {
  if (total_ <= 0) return {};
  const double share = std::clamp(samples_.back().done / total_, 0.0, 1.0);
  const int filled = static_cast<int>(share * bar_columns);
  Line line = {{repeated("█", filled), Style::good},
               {repeated("░", bar_columns - filled), Style::dim},
               fmt::format(" {:3}%", static_cast<int>(share * 100))};
  if (const double rate = rate_of(&Sample::done); rate > 0 && share < 1)
    line.emplace_back(fmt::format("  {} left", time_span(std::ceil((1 - share) * total_ / rate))));
  return line;
}

}  // namespace stormlite
