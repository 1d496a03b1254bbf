#pragma once

#include "runtime/state/tables.hpp"
#include "runtime/task/core/component_checks.hpp"
#include "runtime/task/core/task.hpp"

namespace stormlite {

// The Context that a task gives its component.
class ComponentContext final : public Context {
 public:
  // `saved` has an entry for each task that the component had at the checkpoint.
  ComponentContext(Task& task, std::span<const SavedTask> saved, std::vector<std::string> component_states);
  virtual ~ComponentContext() = default;

  // Makes the component.
  template <class Kind>
  std::unique_ptr<Kind> create() {
    std::unique_ptr<Component> component = task_->plan.component->type->create(*this);
    tables_.forget_saved();
    saved_states_ = {};
    return as_kind<Kind>(std::move(component));
  }

  // For a component that lives through a rollback, as its task does not.
  void move_to(Task& task) { task_ = &task; }
  Tables& tables() { return tables_; }
  // True once for each Shape::tick, and early for a plain bolt that holds tuples which a source is waiting for.
  bool tick_is_due();
  // The requests for a checkpoint so far have been met.
  void checkpoint_taken() { requested_ = requested_soon_ = false; }

  const TaskInfo& info() const override { return info_; }
  Instant now() const override { return task_->now(); }
  void wake_at(Instant time) override { task_->wake_at(time); }
  void wake_when_readable(int fd) override { environment_.wake_when_ready(fd, false); }
  void wake_when_writable(int fd) override { environment_.wake_when_ready(fd, true); }
  std::function<void()> waker() override { return environment_.waker(); }
  void forget(int fd) override { environment_.forget(fd); }
  void extend_timeout() override;
  std::span<const std::string> saved_states() const override { return saved_states_; }
  void attach(StateTableBase& table) override { tables_.attach(table); }
  void request_checkpoint(bool soon) override;
  void report(std::string_view kind, std::string_view text) override;
  void set_obstacle(std::string_view text) override;
  void set_gauge(std::string_view name, int64_t value) override;
  void stop_topology(std::string_view why) override { environment_.report(report::WantsStop{std::string(why)}); }

 private:
  bool early_tick_is_due();

  Task* task_;
  Environment& environment_;
  TaskInfo info_;
  std::vector<std::string> saved_states_;
  Tables tables_;
  std::vector<std::string> gauge_names_;
  Instant next_tick_ = never;
  Instant next_early_tick_{};
  bool requested_ = false;
  bool requested_soon_ = false;
};

}  // namespace stormlite
