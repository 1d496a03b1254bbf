#include "cmd/display/trace_view.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "cmd/display/figures.hpp"

namespace stormlite {
namespace {

constexpr size_t narrowest_event = 24;

size_t widest(const std::vector<Line>& lines) {
  return std::ranges::max(std::views::transform(lines, [](const Line& line) { return width_of(line); }));
}

class TraceView {
 public:
  TraceView(const TraceStory& story, int bits, size_t columns) : story_(story), bits_(bits), columns_(columns) {}

  std::vector<Line> lines() && {
    const bool succeeded = story_.outcome == "succeeded";
    Line title{{fmt::format("Message {} of {}", story_.message, story_.source), Style::bold}};
    if (!story_.place.empty()) title.emplace_back(" (" + story_.place + ")");
    title.emplace_back(story_.outcome == "dead" ? " is a dead letter" : (succeeded ? " succeeded" : " was interrupted"),
                       succeeded ? Style::good : Style::bad);
    if (timed() && !story_.attempts.empty() && succeeded)
      title.emplace_back(" in " + time_span(story_.attempts.back().ended));
    lines_.push_back(std::move(title));
    for (size_t number = 0; number < story_.attempts.size(); ++number) add_attempt(number);
    lines_.emplace_back();
    return std::move(lines_);
  }

 private:
  bool timed() const { return bits_ == 0; }
  // XOR works bit by bit, so the first 32 bits of the ids add up by themselves.
  std::string id(uint64_t value) const {
    return timed() ? fmt::format("{:08x}", value >> 32) : fmt::format("{:0{}b}", value, bits_);
  }

  std::string ids(const std::vector<uint64_t>& edges) const {
    constexpr size_t most_listed = 4;
    if (edges.size() > most_listed) return counted(edges.size(), "edge");
    std::string list;
    for (size_t i = 0; i < edges.size(); ++i)
      list += (i == 0 ? "" : (i + 1 == edges.size() ? " and " : ", ")) + id(edges[i]);
    return list;
  }

  void add_attempt(size_t number) {
    const TraceStory::Attempt& attempt = story_.attempts[number];
    lines_.emplace_back();
    if (story_.attempts.size() > 1)
      lines_.push_back({{fmt::format("Attempt {}{}", number + 1, number > 0 ? ", a replay" : ""), Style::bold}});
    lines_.push_back({"  " + story_.source + "  ", {story_.record, Style::dim}});
    add_branches(attempt, 0, "  ");
    lines_.emplace_back();

    std::vector<Line> ledger = ledger_of(attempt, "SENT TO THE ACKER", WindowSize().columns);
    if (widest(ledger) > columns_) {
      // The values are the point, so the events make room for them.
      ledger = ledger_of(attempt, "SENT", WindowSize().columns);
      const size_t for_events = width_of({ledger[0][1]}) - 2;
      if (const size_t rest = widest(ledger) - for_events; widest(ledger) > columns_)
        ledger = ledger_of(attempt, "SENT", std::max(columns_, rest + narrowest_event) - rest);
    }
    add(ledger);
    if (attempt.verdict != "complete" && !attempt.verdict.empty())
      add(labelled("  ", "This attempt " + attempt.verdict.substr(0, attempt.verdict.find('\n')), Style::bad,
                   columns_));
  }

  void add(const std::vector<Line>& more) { lines_.insert(lines_.end(), more.begin(), more.end()); }

  std::vector<Line> ledger_of(const TraceStory::Attempt& attempt, const std::string& sent, size_t event_columns) const {
    std::vector<Line> rows{heading({"", "EVENT", sent, "ACKER'S VALUE"})};
    for (const TraceStory::Update& update : attempt.updates) {
      const bool completes = &update == &attempt.updates.back() && attempt.verdict == "complete";
      const std::vector<Line> wrapped = labelled("  ", event(update), Style::plain, event_columns);
      rows.push_back({{timed() && update.counted ? "  +" + time_span(*update.counted) : "", Style::dim},
                      wrapped[0][1],
                      id(update.value),
                      !update.counted ? Span("(too late)", Style::dim)
                                      : Span(id(update.ledger) + (completes ? ": complete" : ""),
                                             completes ? Style::good : Style::plain)});
      for (const Line& more : std::views::drop(wrapped, 1)) rows.push_back({"", more[0].text + more[1].text});
    }
    return table(std::move(rows), "llll");
  }

  void add_branches(const TraceStory::Attempt& attempt, size_t parent, const std::string& indent) {
    const std::vector<size_t>& children = attempt.deliveries[parent].children;
    for (const size_t child : children) {
      const TraceStory::Delivery& delivery = attempt.deliveries[child];
      const bool is_last = child == children.back();
      Line line{{indent + (is_last ? "└─ " : "├─ "), Style::dim}, id(delivery.edge) + " → " + delivery.to};
      if (delivery.received) line.emplace_back("  at +" + time_span(*delivery.received), Style::dim);
      if (delivery.received && delivery.done)
        line.emplace_back(", took " + time_span(*delivery.done - *delivery.received), Style::dim);
      if (!delivery.failure.empty()) line.emplace_back("  failed", Style::bad);
      line.emplace_back("  " + delivery.tuples, Style::dim);
      lines_.push_back(std::move(line));
      add_branches(attempt, child, indent + (is_last ? "   " : "│  "));
    }
  }

  std::string event(const TraceStory::Update& update) const {
    if (update.opens)
      return fmt::format("{} emits message {} {}", update.task, story_.message,
                         update.emitted.empty() ? "to nobody" : "as " + ids(update.emitted));
    std::string text =
        update.task + (update.acked.empty() ? " emits " + ids(update.emitted) : " acks " + ids(update.acked));
    if (!update.acked.empty() && !update.emitted.empty()) text += ", having emitted " + ids(update.emitted);
    return update.held.empty() ? text : text + ", holding " + ids(update.held);
  }

  const TraceStory& story_;
  int bits_;
  size_t columns_;
  std::vector<Line> lines_;
};

}  // namespace

std::vector<Line> trace_lines(const TraceStory& story, int bits, size_t columns) {
  return TraceView(story, bits, columns).lines();
}

}  // namespace stormlite
