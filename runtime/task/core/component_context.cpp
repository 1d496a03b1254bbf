#include "runtime/task/core/component_context.hpp"

namespace stormlite {
namespace {

TaskInfo info_of(const Task& task) {
  const Layout& layout = task.site.layout;
  const Topology& topology = layout.topology();
  const ComponentPlan& component = *task.plan.component;
  TaskInfo info{.topology = topology.name,
                .run_id = task.site.run.run_id,
                .component = component.name,
                .task = task.plan.id,
                .index = task.plan.index,
                .parallelism = component.parallelism,
                .options = component.options,
                .inputs = component.input_streams,
                .streams = component.shape.streams,
                .sources = task.plan.sources,
                .topology_folder = topology.file.parent_path(),
                .data_folder = task.site.run.data_folders.at(component.name),
                .message_timeout = topology.settings.message_timeout,
                .hang_timeout = topology.settings.hang_timeout,
                .tracked = topology.settings.ackers > 0,
                .input_fd = task.site.run.input_fd,
                .results_fd = task.site.run.results_fd};
  for (const ComponentPlan& other : topology.components) {
    info.components.push_back({other.name, layout.tasks_of(other).front(), other.parallelism});
    for (size_t input = 0; input < other.inputs.size(); ++input) {
      const InputStream& stream = other.input_streams[input];
      Subscription& subscription = info.subscriptions.emplace_back(
          Subscription{stream.component, stream.name, other.name, std::string(name_of(other.inputs[input].grouping))});
      for (const size_t field : other.inputs[input].key_fields) subscription.fields.push_back(stream.fields[field]);
    }
  }
  return info;
}

}  // namespace

ComponentContext::ComponentContext(Task& task, std::span<const SavedTask> saved,
                                   std::vector<std::string> component_states)
    : task_(&task),
      environment_(task.site.environment),
      info_(info_of(task)),
      saved_states_(std::move(component_states)),
      tables_(saved, info_.index, info_.parallelism) {}

bool ComponentContext::tick_is_due() {
  const std::optional<Duration>& tick = task_->plan.component->shape.tick;
  if (!tick) return false;
  const bool due = next_tick_ <= now();
  if (due) next_tick_ += *tick;
  if (next_tick_ == never || next_tick_ <= now()) next_tick_ = now() + *tick;
  wake_at(next_tick_);
  return early_tick_is_due() || due;
}

// The search for a bad record takes dozens of trials, each with nothing else in flight, so no batch would ever fill.
bool ComponentContext::early_tick_is_due() {
  constexpr Duration early_tick = std::chrono::milliseconds(10);
  if (task_->plan.is_source() || (*task_->board.held == 0 && *task_->board.occupied_at < now())) return false;
  const bool is_time = next_early_tick_ <= now();
  if (is_time) next_early_tick_ = now() + early_tick;
  wake_at(next_early_tick_);
  const auto is_waiting = [&](TaskId source) { return *task_->site.board[source].source.awaits_quiet; };
  return is_time && *task_->board.held > 0 && std::ranges::any_of(task_->plan.sources, is_waiting);
}

void ComponentContext::extend_timeout() {
  const Instant time = environment_.now();
  task_->site.board[task_->plan.worker].alive_at.set(time);
  task_->board.occupied_at.set(time);
}

void ComponentContext::request_checkpoint(bool soon) {
  if (soon ? requested_soon_ : requested_) return;
  requested_ = true;
  requested_soon_ = soon;
  environment_.report(report::WantsCheckpoint{soon});
}

void ComponentContext::report(std::string_view kind, std::string_view text) {
  if (task_->may_report(kind)) task_->report_event(kind, std::string(text));
}

void ComponentContext::set_obstacle(std::string_view text) {
  task_->board.obstacle.set(task_->site.layout.topology().redact(std::string(text)));
}

void ComponentContext::set_gauge(std::string_view name, int64_t value) {
  const size_t place = std::ranges::find(gauge_names_, name) - gauge_names_.begin();
  if (place >= task_->board.gauges.size()) throw Error("a task may have 4 gauges at most");
  Gauge& gauge = task_->board.gauges[place];
  gauge.value.set(value);
  if (place == gauge_names_.size()) gauge.name.set(gauge_names_.emplace_back(name));
}

}  // namespace stormlite
