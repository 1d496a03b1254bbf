#include "runtime/coordination/progress.hpp"

#include <fmt/core.h>

#include "runtime/acking/isolation.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// Deaths further apart than this are no loop, even in a topology that has nothing to do.
constexpr Duration longest_loop = 10s;
constexpr Duration longest_close_watch = 1s;
constexpr Duration longest_hiccup = 1s;

}  // namespace

Progress::Progress(const Layout& layout, Board& board, Instant now)
    : layout_(layout),
      board_(board),
      started_(now),
      finite_(layout.topology().limit ||
              std::ranges::all_of(layout.topology().components,
                                  [](const ComponentPlan& plan) { return !plan.is_spout() || plan.shape.finite; })) {}

Duration Progress::note_death(Instant now, bool rollback, bool blameless, std::optional<std::string> unexplained) {
  observe(now, false);
  if (!recovering_) recovering_.emplace(now);
  recovering_->rollback |= rollback;
  for (const TaskPlan& task : layout_.tasks())
    if (task.is_spout())
      recovering_->targets[task.id] = std::max(recovering_->targets[task.id], *board_[task.id].source.next_number);

  if (unexplained) {
    identical_crashes_ = *unexplained == crash_cause_ ? identical_crashes() + 1 : 1;
    crashing_since_ = std::min(crashing_since_, now);
    crash_cause_ = std::move(*unexplained);
  }
  if (blameless) return {};
  if (now - std::exchange(last_death_, now) > longest_loop && !unexplained) deaths_in_a_row_ = 0;
  ++deaths_in_a_row_;
  return in_crash_loop() ? back_off(deaths_in_a_row_ - free_deaths + 1) : Duration{};
}

void Progress::forget_distant_deaths(Instant now) {
  if (now - last_death_ <= longest_loop) return;
  deaths_in_a_row_ = 0;
  crashing_since_ = never;
}

bool Progress::observe(Instant now, bool whole) {
  for (const TaskPlan& task : layout_.tasks()) {
    if (!task.is_source()) continue;
    const TaskBoard& board = board_[task.id];
    const uint64_t done = *board.source.acked + *board.source.dead + *board.executed;
    if (done > high_water_[task.id]) {
      high_water_[task.id] = done;
      deaths_in_a_row_ = 0;
      crashing_since_ = never;
    }
    if (*board.source.acked > 0 && !first_ack_after_) first_ack_after_ = now - started_;
    if (*board.unsettled && !(*board.obstacle).empty())
      obstructed_since_.try_emplace(task.id, now);
    else if (whole)
      obstructed_since_.erase(task.id);
  }

  const auto is_reached = [&](const auto& target) {
    return *board_[target.first].source.first_undecided >= target.second;
  };
  if (recovering_ && whole && std::ranges::all_of(recovering_->targets, is_reached)) {
    last_recovery_ = {now - recovering_->since, recovering_->rollback};
    recovering_.reset();
  }
  return (recovering_ && now - recovering_->since < longest_close_watch) ||
         (!first_ack_after_ && now - started_ < longest_close_watch);
}

std::optional<std::string> Progress::outage_of_all_output(Instant now) const {
  std::optional<std::string> outage;
  for (const TaskPlan& task : layout_.tasks()) {
    const TaskBoard& board = board_[task.id];
    if (*board.oldest_unpublished == CheckpointId{}) continue;
    const auto since = obstructed_since_.find(task.id);
    if (since == obstructed_since_.end() || now - since->second < longest_hiccup) return std::nullopt;
    outage = task.name + ": " + *board.obstacle;
  }
  return outage;
}

std::optional<std::string> Progress::reason_to_give_up(Instant now) const {
  if (!finite_) return std::nullopt;
  const Duration patience = layout_.settings().give_up_after;
  const auto give_up = [&](const std::string& cause) {
    return fmt::format("gave up after {} without progress (give_up_after): {}", format_duration(patience), cause);
  };
  if (in_crash_loop() && last_death_ - patience >= crashing_since_) return give_up(crash_cause_);
  for (const auto& [task, since] : obstructed_since_)
    if (now - since >= patience) return give_up(layout_.task(task).name + ": " + *board_[task].obstacle);
  for (const TaskPlan& task : layout_.tasks()) {
    const SourceBoard& source = board_[task.id].source;
    if (const Instant since = *source.hopeless_since; since != Instant{} && now - since >= patience)
      return give_up(*source.last_failure);
  }
  return std::nullopt;
}

}  // namespace stormlite
