#include "runtime/coordination/diagnosis.hpp"

#include <fmt/core.h>

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// A task this busy is the bottleneck even if its senders still have credit.
constexpr double saturated = 0.8;

class Diagnosis {
 public:
  Diagnosis(const Layout& layout, Board& board, const Rates& rates, Instant now)
      : layout_(layout), board_(board), rates_(rates), now_(now) {}

  // Something is wrong, as opposed to merely being the slowest part.
  std::string trouble() const {
    for (const TaskPlan& task : layout_.tasks()) {
      const TaskBoard& board = board_[task.id];
      if (!(*board.obstacle).empty()) return fmt::format("{} is held up: {}", task.name, *board.obstacle);
      if (*board.source.hopeless_since != Instant{})
        return fmt::format("{} is backing off and probing, because its messages keep failing at {}", task.name,
                           *board.source.last_failure);
      const WorkerBoard& worker = board_[task.worker];
      if (const Duration silence = now_ - *worker.alive_at; silence > 1s && *worker.running == task.id)
        return fmt::format("{} has been in one call for {}", task.name, format_duration(silence));
    }
    return {};
  }

  std::string limit() const {
    const TaskPlan* most_held = nullptr;
    for (const TaskPlan& task : layout_.tasks())
      if (task.is_spout() && (most_held == nullptr || holdup_of(task) > holdup_of(*most_held))) most_held = &task;
    return limit_of(*most_held);
  }

 private:
  Holdup holdup_of(const TaskPlan& spout) const { return *board_[spout.id].source.holdup; }

  std::string limit_of(const TaskPlan& spout) const {
    const TaskBoard& board = board_[spout.id];
    switch (holdup_of(spout)) {
      case Holdup::input: return fmt::format("{} is waiting for input", spout.name);
      case Holdup::rate: return fmt::format("{} is keeping to its rate", spout.name);
      case Holdup::receiver: return slowness_of(end_of_queue(spout.id));
      case Holdup::max_pending:
        return fmt::format("{} has its {} messages in flight (max_pending); {}", spout.name, *board.source.pending,
                           whereabouts(spout));
      case Holdup::stuck_message:
      case Holdup::staging: return stuck_message(spout);
      case Holdup::outage:
      case Holdup::isolation:
        return fmt::format("{} is trying suspect messages by themselves; the last failure was at {}", spout.name,
                           *board.source.last_failure);
      case Holdup::none: break;
    }
    const TaskPlan& busiest =
        *std::ranges::max_element(layout_.tasks(), {}, [&](const TaskPlan& task) { return rates_.of(task.id).busy; });
    return *board.source.pending > 0 && rates_.of(busiest.id).busy < saturated ? stuck_message(spout)
                                                                               : slowness_of(busiest.id);
  }

  std::string stuck_message(const TaskPlan& spout) const {
    return fmt::format("{} is waiting for its message {} to be decided; {}", spout.name,
                       *board_[spout.id].source.first_undecided, whereabouts(spout));
  }

  // Back-pressure starts at the one task in a chain of blocked ones that is not blocked itself.
  TaskId end_of_queue(TaskId task) const {
    for (TaskId next{}; (next = *board_[task].blocked_by) != TaskId{};) task = next;
    return task;
  }

  std::string whereabouts(const TaskPlan& spout) const {
    if (spout.reach.empty()) return "no bolt reads it";
    const auto fullest = [&](Cell<uint64_t> TaskBoard::* count) {
      return std::ranges::max(spout.reach, {}, [&](TaskId task) { return *(board_[task].*count); });
    };
    const TaskPlan& holder = layout_.task(fullest(&TaskBoard::held));
    if (const uint64_t held = *board_[holder.id].held; held > 0)
      return fmt::format("{} holds {} tuples{}", holder.name, held,
                         holder.component->shape.tick ? " until its next tick" : "");
    const TaskId slowest = fullest(&TaskBoard::queued_bytes);
    const std::string failure = *board_[spout.id].source.last_failure;
    if (*board_[slowest].queued_bytes == 0 && !failure.empty()) return "the last failure was at " + failure;
    return slowness_of(end_of_queue(slowest));
  }

  std::string slowness_of(TaskId id) const {
    const uint64_t held = *board_[id].held;
    return fmt::format("{} is the bottleneck: {}", layout_.task(id).name,
                       held > 0 ? fmt::format("it has {} tuples in hand", held)
                                : fmt::format("it is busy {:.0f}% of the time", 100 * rates_.of(id).busy));
  }

  const Layout& layout_;
  Board& board_;
  const Rates& rates_;
  Instant now_;
};

}  // namespace

std::string diagnose(const Layout& layout, Board& board, const Coordinator& coordinator, const Rates& rates,
                     Instant now) {
  if (coordinator.outcome()) return {};
  if (const std::string death = coordinator.trouble(); !death.empty()) return "restarting after the death of " + death;
  const Diagnosis diagnosis(layout, board, rates, now);
  if (std::string trouble = diagnosis.trouble(); !trouble.empty()) return trouble;
  if (coordinator.mode() == Mode::starting) return "its workers are starting";
  return coordinator.mode() == Mode::paused ? "it is paused" : diagnosis.limit();
}

}  // namespace stormlite
