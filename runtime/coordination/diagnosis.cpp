#include "runtime/coordination/diagnosis.hpp"

#include <ranges>

#include <fmt/core.h>

#include "runtime/task/protocol/outrunning.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// Shares of the time that a task is busy.
constexpr double saturated = 0.8;        // the bottleneck, if its spout has more to give
constexpr double falling_behind = 0.97;  // the bottleneck, even while its queue takes all that the spout has
constexpr double notable = 0.5;

constexpr Duration long_wait = 2s;
constexpr size_t most_findings = 3;

struct Finding {
  // Only the weightiest are told, so that an idle spout does not hide what holds another back.
  enum class Weight : uint8_t { none, input, limit, trouble };

  Weight weight = Weight::none;
  std::string text;
  const ComponentPlan* culprit = nullptr;
};
using Weight = Finding::Weight;

class Examination {
 public:
  Examination(const Layout& layout, Board& board, const Rates& rates, Instant now)
      : layout_(layout), board_(board), rates_(rates), now_(now) {}

  // Something is wrong, as opposed to merely being the slowest part. Trouble spreads upstream, so the cause is last.
  std::optional<Finding> trouble() const {
    for (const TaskPlan& task : std::views::reverse(layout_.tasks())) {
      const TaskBoard& board = board_[task.id];
      const bool is_held_back = task.is_spout() && holdup_of(task) > Holdup::rate;
      if (!(*board.obstacle).empty() && !is_held_back)
        return Finding{Weight::trouble, fmt::format("{} is held up: {}", task.name, *board.obstacle), task.component};
      if (*board.source.hopeless_since != Instant{})
        return Finding{Weight::trouble,
                       fmt::format("{} is backing off and probing, because its messages keep failing at {}", task.name,
                                   *board.source.last_failure)};
      const WorkerBoard& worker = board_[task.worker];
      if (const Duration silence = now_ - *worker.alive_at; silence > long_wait && *worker.running == task.id)
        return Finding{Weight::trouble, fmt::format("{} has been in one call for {}", task.name, in_seconds(silence)),
                       task.component};
    }
    return std::nullopt;
  }

  // Why this spout task takes in no more than it does.
  Finding limit_of(const TaskPlan& spout) const {
    const Holdup holdup = holdup_of(spout);
    const SourceBoard& source = board_[spout.id].source;
    if (holdup == Holdup::outage || holdup == Holdup::isolation)
      return {Weight::trouble, fmt::format("{} is trying suspect messages by themselves; the last failure was at {}",
                                           spout.name, *source.last_failure)};

    if (const TaskPlan* bolt = holdup == Holdup::ahead ? bolt_outrun_by(spout.id, layout_, board_) : nullptr)
      if (const TaskId awaited = *board_[bolt->id].awaited; awaited != TaskId{})
        return {Weight::limit, fmt::format("{} waits for {} to catch up in event time at {}", spout.name,
                                           layout_.task(awaited).name, bolt->name)};

    const std::vector<const TaskPlan*> fed = fed_by(spout);
    const TaskPlan& busiest = *std::ranges::max(fed, {}, [&](const TaskPlan* task) { return busy(*task); });
    const bool has_no_more = holdup == Holdup::input || holdup == Holdup::rate;
    const double too_busy = has_no_more ? falling_behind : saturated;
    if (busy(busiest) >= too_busy) return {Weight::limit, slowness_of(busiest), busiest.component};
    double on_same_worker = 0;
    for (const TaskId task : layout_.tasks_of(busiest.worker)) on_same_worker += rates_.of(task).busy;
    if (on_same_worker >= too_busy)
      return {Weight::limit, fmt::format("the worker that {} tasks share is the bottleneck; {}",
                                         layout_.tasks_of(busiest.worker).size(), the_busiest(busiest))};

    for (const TaskPlan* task : fed)
      if (const std::optional<Finding> finding = slow_destination(*task)) return *finding;

    // Tasks that are short of cores fill the usual window too, and a wider one would not help them.
    double in_all = 0;
    for (const TaskPlan* task : fed) in_all += busy(*task);
    if (holdup == Holdup::max_pending && (layout_.settings().max_pending || in_all < saturated))
      return waiting(spout, fmt::format("{} has all the messages in flight that max_pending allows", spout.name));
    // What a committing bolt emits can get stuck as well.
    for (const TaskPlan* task : std::views::reverse(fed))
      if (rates_.of(task->id).undecided_for >= long_wait) return stuck_message(*task);
    if (holdup == Holdup::stuck_message || holdup == Holdup::staging) return stuck_message(spout);

    if (has_no_more) {
      const bool is_notable = busy(busiest) >= notable;
      return {Weight::input, input_of(spout) + (is_notable ? "; " + the_busiest(busiest) : "")};
    }
    if (busy(busiest) < notable && holdup == Holdup::none) {
      if (*source.pending == 0) return {Weight::none, "nothing holds it back"};
      return waiting(spout, fmt::format("{} is waiting for its last messages to be decided", spout.name));
    }
    return {Weight::limit, "no one task holds it back; " + the_busiest(busiest)};
  }

  // Why a drain is not over.
  std::optional<Finding> undecided() const {
    for (const TaskPlan& task : layout_.tasks())
      if (task.is_source() && *board_[task.id].source.pending > 0) return stuck_message(task);
    for (const TaskPlan& task : layout_.tasks())
      if (std::optional<Finding> finding = slow_destination(task)) return finding;
    return std::nullopt;
  }

 private:
  std::optional<Finding> slow_destination(const TaskPlan& sink) const {
    if (rates_.of(sink.id).unpublished_for < long_wait) return std::nullopt;
    return Finding{Weight::limit, sink.name + " is waiting for its destination to take its output", sink.component};
  }

  Holdup holdup_of(const TaskPlan& spout) const { return rates_.of(spout.id).holdup; }
  double busy(const TaskPlan& task) const { return rates_.of(task.id).busy; }
  static std::string in_seconds(Duration time) {
    return format_duration(std::chrono::floor<std::chrono::seconds>(time));
  }

  // The spout task itself, all that are downstream of it, and the ackers.
  std::vector<const TaskPlan*> fed_by(const TaskPlan& spout) const {
    const std::vector<ComponentPlan>& components = layout_.topology().components;
    std::vector<const ComponentPlan*> reached{spout.component};
    const auto is_reached = [&](const ComponentPlan* component) { return std::ranges::count(reached, component) > 0; };
    for (const ComponentPlan& bolt : components)
      if (std::ranges::any_of(bolt.inputs, [&](const InputPlan& input) { return is_reached(&components[input.from]); }))
        reached.push_back(&bolt);
    std::vector<const TaskPlan*> tasks{&spout};
    for (const TaskPlan& task : layout_.tasks())
      if (!task.is_spout() && (task.component == nullptr || is_reached(task.component))) tasks.push_back(&task);
    return tasks;
  }

  std::string input_of(const TaskPlan& spout) const {
    const std::string& name = spout.component->name;
    if (holdup_of(spout) == Holdup::rate)
      return fmt::format("{} is keeping to its rate of {:g} a second", name, spout.component->shape.rate.value_or(0));
    const bool is_flowing = std::ranges::any_of(layout_.tasks_of(*spout.component),
                                                [&](TaskId task) { return rates_.of(task).emitted > 0; });
    return name + (is_flowing ? " sets the pace: the bolts keep up with all that it gives" : " is waiting for input");
  }

  Finding stuck_message(const TaskPlan& source) const {
    return waiting(source, fmt::format("{} is waiting for its message {} to be decided", source.name,
                                       *board_[source.id].source.first_undecided));
  }

  // Adds where the source's undecided messages are.
  Finding waiting(const TaskPlan& source, const std::string& text) const {
    if (source.reach.empty()) return {Weight::limit, text};
    const auto most = [&](const auto& measure) -> const TaskPlan& {
      return layout_.task(std::ranges::max(source.reach, {}, measure));
    };
    const TaskPlan& holder = most([&](TaskId task) { return *board_[task].held; });
    if (const uint64_t held = *board_[holder.id].held; held > 0)
      return {
          Weight::limit,
          fmt::format("{}; {} holds {} {}", text, holder.name, held == 1 ? "a tuple" : fmt::format("{} tuples", held),
                      holder.component->shape.tick ? "until its next tick" : "that it has not acked"),
          holder.component};
    const TaskPlan& busiest = most([&](TaskId task) { return rates_.of(task).busy; });
    const std::string failure = *board_[source.id].source.last_failure;
    const bool blames_failure = !failure.empty() && rates_.of(source.id).undecided_for > 0s;
    return {Weight::limit,
            text + "; " + (blames_failure ? "the last failure was at " + failure : the_busiest(busiest))};
  }

  std::string the_busiest(const TaskPlan& task) const {
    return fmt::format("the busiest is {}, at {:.0f}%", task.name, 100 * busy(task));
  }

  // More tasks would help a component whose tasks are all busy, but not one whose tuples crowd into one of them.
  std::string slowness_of(const TaskPlan& task) const {
    std::string alone =
        fmt::format("{} is the bottleneck: it is busy {:.0f}% of the time", task.name, 100 * busy(task));
    if (task.component == nullptr || task.component->parallelism == 1) return alone;
    const ComponentPlan& component = *task.component;
    const auto tasks = static_cast<double>(component.parallelism);
    double all_busy = 0;
    double all_executed = 0;
    for (const TaskId sibling : layout_.tasks_of(component)) {
      all_busy += rates_.of(sibling).busy;
      all_executed += rates_.of(sibling).executed;
    }
    if ((all_busy - busy(task)) / (tasks - 1) >= 0.6 * busy(task))
      return fmt::format("{} is the bottleneck: its {} tasks are busy {:.0f}% of the time", component.name, tasks,
                         100 * all_busy / tasks);
    const double share = all_executed > 0 ? rates_.of(task.id).executed / all_executed : 0;
    if (share < 1.25 / tasks) return fmt::format("{}, far more than the other tasks of {}", alone, component.name);
    const bool is_keyed = std::ranges::count(component.inputs, Grouping::fields, &InputPlan::grouping) > 0;
    return fmt::format("{} is the bottleneck: {}it gets {:.0f}% of the tuples of the {} tasks of {}", task.name,
                       is_keyed ? "the keys are skewed, and " : "", 100 * share, tasks, component.name);
  }

  const Layout& layout_;
  Board& board_;
  const Rates& rates_;
  Instant now_;
};

// One for each spout, from the task of it that has most to say.
std::vector<Finding> limits(const Layout& layout, const Examination& examination) {
  std::vector<Finding> findings;
  for (const TaskPlan& task : layout.tasks()) {
    if (!task.is_spout()) continue;
    Finding finding = examination.limit_of(task);
    if (task.index == 0)
      findings.push_back(std::move(finding));
    else if (finding.weight > findings.back().weight)
      findings.back() = std::move(finding);
  }
  return findings;
}

Diagnosis summed_up(const std::vector<Finding>& findings) {
  const Weight weightiest = std::ranges::max(findings, {}, &Finding::weight).weight;
  Diagnosis diagnosis;
  size_t told = 0;
  for (const Finding& finding : findings) {
    if (finding.weight < weightiest || diagnosis.sentence.find(finding.text) != std::string::npos) continue;
    diagnosis.sentence += (told == 0 ? "" : ", and ") + finding.text;
    if (finding.culprit != nullptr) diagnosis.culprits.push_back(finding.culprit->name);
    if (++told == most_findings) break;
  }
  return diagnosis;
}

}  // namespace

Diagnosis diagnose(const Layout& layout, Board& board, const Coordinator& coordinator, const Rates& rates,
                   Instant now) {
  if (coordinator.outcome()) return {};
  if (const std::string death = coordinator.trouble(); !death.empty())
    return {"restarting after the death of " + death};
  const Examination examination(layout, board, rates, now);
  if (const std::optional<Finding> trouble = examination.trouble()) return summed_up({*trouble});
  if (coordinator.mode() == Mode::starting) return {"its workers are starting"};
  if (coordinator.mode() == Mode::paused) return {"it is paused"};
  if (!rates.are_known()) return {"it has only just started"};
  return summed_up(limits(layout, examination));
}

Diagnosis diagnose_rebalance(const Layout& layout, Board& board, const Coordinator& coordinator, const Rates& rates,
                             Instant now) {
  if (coordinator.mode() == Mode::starting) return {"it is being rebalanced: its new workers are starting"};
  const Examination examination(layout, board, rates, now);
  std::optional<Finding> cause = examination.trouble();
  if (!cause) cause = examination.undecided();
  if (!cause) return {"it is being rebalanced: its old workers are taking their last checkpoint"};
  cause->text = fmt::format("it is being rebalanced, after a drain of up to {}: {}",
                            format_duration(layout.settings().message_timeout), cause->text);
  return summed_up({*cause});
}

}  // namespace stormlite
