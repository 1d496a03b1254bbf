// Plays the runtime's part for the tasks of one publishing sink, so that a test can crash it between any two steps.
#pragma once

#include <deque>
#include <thread>

#include "runtime/components/publishing/destination.hpp"
#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/tuple/builder.hpp"
#include "tests/catch.hpp"
#include "tests/unit/run/scratch.hpp"

namespace stormlite {

class DrivenTask final : public Context, public CommitOutput {
 public:
  DrivenTask(TaskInfo info, std::vector<std::string> saved) : info_(std::move(info)), saved_(std::move(saved)) {}

  CommittingBolt& bolt() const { return static_cast<CommittingBolt&>(*component); }

  const TaskInfo& info() const override { return info_; }
  std::span<const std::string> saved_states() const override { return saved_; }
  Instant now() const override { return time; }
  std::function<void()> waker() override {
    return [] {};
  }
  void request_checkpoint(bool soon) override { wants_checkpoint |= soon; }
  void set_obstacle(std::string_view text) override { obstacle = text; }
  void set_accepting(bool yes) override { accepting = yes; }
  void dead_letter(size_t, TupleView values, std::string_view, Place from) override {
    dead.push_back(values[0].integer());
    CHECK(from.text() == place_of(dead.back()).text());
  }
  Place place() const override { return place_of(applying); }
  static Place place_of(int64_t number) { return {number % 4 < 2 ? "a:" : "b:", static_cast<uint64_t>(number)}; }

  void wake_at(Instant) override {}
  void wake_when_readable(int) override {}
  void wake_when_writable(int) override {}
  void forget(int) override {}
  void extend_timeout() override {}
  void attach(StateTableBase&) override {}
  void report(std::string_view, std::string_view) override {}
  void set_gauge(std::string_view, int64_t) override {}
  void stop_topology(std::string_view) override {}
  void emit_values(StreamId, std::span<const Value>) override {}
  void emit_tuple(StreamId, TupleView) override {}
  void emit_as(const Emission&) override {}
  bool has_room() override { return true; }

  std::unique_ptr<Component> component;
  Instant time;
  int64_t applying = 0;
  bool wants_checkpoint = false;
  bool accepting = true;
  std::string obstacle;
  std::vector<int64_t> dead;  // since the last save

 private:
  TaskInfo info_;
  std::vector<std::string> saved_;
};

class SinkDriver {
 public:
  explicit SinkDriver(std::function<std::unique_ptr<Destination>()> make) : make_(std::move(make)) {}

  // Goes back to the last commit.
  void restart(size_t parallelism = 1, const std::string& field = "n") {
    tasks.clear();
    for (size_t index = 0; index < parallelism; ++index) {
      const TaskInfo info{.component = "out",
                          .index = index,
                          .parallelism = parallelism,
                          .inputs = {{{"default", {field}}, "source"}},
                          .data_folder = folder};
      DrivenTask& task = tasks.emplace_back(info, committed_states_);
      task.component = publishing_sink(task, make_());
    }
  }

  void apply(int64_t number, size_t task = 0) {
    const TupleBuilder tuple{number};
    tasks[task].applying = number;
    tasks[task].bolt().apply({.values = tuple.view()}, {}, tasks[task]);
    tasks[task].bolt().flush(tasks[task]);
  }

  void save() {
    saved_states_.clear();
    saved_dead_.clear();
    for (DrivenTask& task : tasks) {
      task.wants_checkpoint = false;
      saved_states_.push_back(task.bolt().save(CheckpointId{last_commit_ + 1}));
      for (const int64_t number : std::exchange(task.dead, {})) saved_dead_.push_back(number);
    }
  }
  void commit() {
    ++last_commit_;
    committed_states_ = saved_states_;
    dead_letters.insert(dead_letters.end(), saved_dead_.begin(), saved_dead_.end());
  }
  void announce() {
    for (DrivenTask& task : tasks) task.bolt().committed(CheckpointId{last_commit_});
  }
  void checkpoint() {
    save();
    commit();
    announce();
  }

  void poll() {
    for (DrivenTask& task : tasks) task.bolt().poll(task);
  }
  void poll_until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    for (poll(); !condition(); poll()) {
      if (std::chrono::steady_clock::now() > deadline) FAIL("the condition never came true");
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
  void settle() {
    poll_until([&] {
      if (std::ranges::any_of(tasks, &DrivenTask::wants_checkpoint)) checkpoint();
      return std::ranges::all_of(tasks, [](const DrivenTask& task) { return task.bolt().settled(); });
    });
  }

  Scratch scratch;
  const std::filesystem::path& folder = scratch.path;
  std::deque<DrivenTask> tasks;
  std::vector<int64_t> dead_letters;  // committed

 private:
  std::function<std::unique_ptr<Destination>()> make_;
  uint64_t last_commit_ = 0;
  std::vector<std::string> saved_states_;
  std::vector<std::string> committed_states_;
  std::vector<int64_t> saved_dead_;
};

}  // namespace stormlite
