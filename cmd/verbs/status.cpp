#include <deque>
#include <ranges>
#include <thread>

#include "cmd/display/log_view.hpp"
#include "cmd/display/screen.hpp"
#include "cmd/display/status_view.hpp"
#include "cmd/named_run.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// One topology, or the list of all.
class StatusBoard {
 public:
  explicit StatusBoard(const Arguments& arguments) : as_json_(arguments.has("--json")) {
    if (arguments.has("NAME")) folder_ = folder_from(arguments);
    refresh();
  }

  void refresh() {
    statuses_.clear();
    for (const std::string& name : folder_ ? std::vector{folder_->name()} : RunFolder::names())
      statuses_.push_back(read_status(RunFolder(name)));
    if (folder_) progress_.observe(statuses_.front());
  }

  bool has_ended() const { return folder_ && !statuses_.front().is_live(); }

  void print() const {
    if (!as_json_) return print_lines(lines());
    for (const Status& status : statuses_) print_result(status.json);
  }

  // The latest events fill the rest of the screen.
  std::vector<Line> full_screen() {
    std::vector<Line> screen = lines();
    if (!folder_) return screen;
    const size_t rows = window_size(stdout).rows;
    if (!events_) events_.emplace(folder_->events_file());
    events_->read([&](const LogLine& event) {
      LogLine& brief = latest_events_.emplace_back(event);
      brief.text.resize(std::min(brief.text.find('\n'), brief.text.size()));
      if (latest_events_.size() > rows) latest_events_.pop_front();
    });
    if (screen.size() + 2 >= rows) return screen;
    screen.insert(screen.end(), {Line(), heading({"EVENTS"})});
    const auto top = std::ssize(screen);
    for (const LogLine& event : std::views::reverse(latest_events_)) {
      std::vector<Line> lines = describe_event(event);
      if (std::ssize(screen) == top) lines.resize(std::min(lines.size(), rows - screen.size()));
      if (screen.size() + lines.size() > rows) break;
      screen.insert(screen.begin() + top, lines.begin(), lines.end());
    }
    return screen;
  }

 private:
  std::vector<Line> lines() const {
    return folder_ ? describe_status(statuses_.front(), progress_, usable_columns(stdout)) : list_statuses(statuses_);
  }

  bool as_json_;
  std::optional<RunFolder> folder_;
  std::vector<Status> statuses_;
  ProgressMeter progress_;
  std::optional<LineLogReader> events_;
  std::deque<LogLine> latest_events_;
};

void watch_on_screen(StatusBoard& board) {
  for (const Screen screen; !board.has_ended(); board.refresh()) {
    screen.draw(board.full_screen());
    if (!screen.wait(500ms)) return;
  }
}

void watch_in_sequence(StatusBoard& board, bool as_json) {
  for (; !board.has_ended(); board.refresh()) {
    board.print();
    if (!as_json) print_result("");
    flush_results();
    std::this_thread::sleep_for(1s);
  }
}

Exit show_status(const Arguments& arguments) {
  StatusBoard board(arguments);
  if (arguments.has("--watch") && !board.has_ended()) {
    const bool as_json = arguments.has("--json");
    is_terminal(stdout) && !as_json ? watch_on_screen(board) : watch_in_sequence(board, as_json);
  }
  board.print();
  return Exit::success;
}

const VerbRegistration registration({
    .name = "status",
    .alias = "list",
    .group = Verb::Group::look,
    .summary = "List the topologies, or show how one is doing",
    .example = "status wordcount --watch",
    .parameters = {{.name = "NAME", .help = "The topology; all of them if it is left out"},
                   {.name = "--watch", .help = "Keep it up to date, until it ends or you press q", .letter = 'w'},
                   {.name = "--json", .help = "Print one JSON object for each topology"}},
    .run = show_status,
});

}  // namespace
}  // namespace stormlite
