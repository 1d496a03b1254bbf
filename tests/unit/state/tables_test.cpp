#include "runtime/state/tables.hpp"

#include <map>
#include <random>

#include "runtime/sdk/state_table.hpp"
#include "tests/catch.hpp"

namespace stormlite {
namespace {

// One task's table, and the log that a store would keep of it.
class Keeper final : private Context {
 public:
  Keeper(std::span<const SavedTask> saved, size_t index, size_t parallelism) : tables_(saved, index, parallelism) {}
  virtual ~Keeper() = default;

  Snapshot save(CheckpointId checkpoint) {
    Snapshot snapshot;
    tables_.save(checkpoint, snapshot);
    return snapshot;
  }

 private:
  void attach(StateTableBase& attached) override { tables_.attach(attached); }
  const TaskInfo& info() const override { throw Error("not needed"); }
  Instant now() const override { return {}; }
  void wake_at(Instant /*time*/) override {}
  void wake_when_readable(int /*fd*/) override {}
  void wake_when_writable(int /*fd*/) override {}
  std::function<void()> waker() override { return {}; }
  void forget(int /*fd*/) override {}
  void extend_timeout() override {}
  std::span<const std::string> saved_states() const override { return {}; }
  void request_checkpoint(bool /*soon*/) override {}
  void report(std::string_view /*kind*/, std::string_view /*text*/) override {}
  void set_obstacle(std::string_view /*text*/) override {}
  void set_gauge(std::string_view /*name*/, int64_t /*value*/) override {}
  void stop_topology(std::string_view /*why*/) override {}

  Tables tables_;

 public:
  StateTable<int64_t> table{*this, "t", 1};
};

TEST_CASE("tables equal a plain map through checkpoints, sweeps, restarts and changes of parallelism") {
  const auto seed = GENERATE(1, 2, 3);
  INFO("seed " << seed);
  std::mt19937 random(seed);
  constexpr int64_t key_count = 6000;
  std::map<int64_t, int64_t> model;
  std::vector<std::multimap<CheckpointId, std::string>> logs;
  std::vector<std::unique_ptr<Keeper>> tasks;
  const auto owner = [&](const TupleBuilder& key) -> auto& {
    return tasks[owner_of(hash_key(key.view(), 1), tasks.size())]->table;
  };
  size_t drops = 0;

  for (uint64_t round = 1; round <= 60; ++round) {
    if (round % 10 == 1) {
      std::vector<SavedTask> saved(logs.size());
      for (size_t index = 0; index < logs.size(); ++index)
        for (const auto& [checkpoint, chunk] : logs[index]) saved[index].chunks.push_back(chunk);
      tasks.resize(round % 30 == 1 ? 1 + (tasks.size() + random() % 2) % 3 : tasks.size());
      for (size_t index = 0; index < tasks.size(); ++index)
        tasks[index] = std::make_unique<Keeper>(saved, index, tasks.size());
      if (logs.size() != tasks.size()) logs.assign(tasks.size(), {});

      std::map<int64_t, int64_t> restored;
      size_t entries = 0;
      for (int64_t number = 0; number < key_count; ++number)
        if (const TupleBuilder key{number}; const auto* entry = owner(key).find(key.view()))
          restored[number] = entry->value();
      for (const auto& task : tasks) entries += task->table.size();
      REQUIRE(restored == model);
      REQUIRE(entries == model.size());
    }
    for (int change = 0; change < 1500; ++change) {
      const auto number = static_cast<int64_t>(random() % key_count);
      const TupleBuilder key{number};
      if (random() % 3 > 0)
        model[number] = ++owner(key).update(key.view());
      else if (model.erase(number) > 0)
        owner(key).erase(*owner(key).find(key.view()));
    }
    for (size_t index = 0; index < tasks.size(); ++index) {
      Snapshot snapshot = tasks[index]->save(CheckpointId{round});
      if (snapshot.drop_chunks_before) {
        logs[index].erase(logs[index].begin(), logs[index].lower_bound(*snapshot.drop_chunks_before));
        ++drops;
      }
      for (std::string& chunk : snapshot.saved.chunks) logs[index].emplace(CheckpointId{round}, std::move(chunk));
    }
  }
  CHECK(drops > 0);
}

TEST_CASE("a checkpoint holds what changed, not what is stored") {
  Keeper task({}, 0, 1);
  for (int64_t number = 0; number < 50'000; ++number) task.table.update(TupleBuilder{number}.view()) = 1;
  task.save(CheckpointId{1});
  CHECK(task.save(CheckpointId{2}).saved.chunks.empty());
  task.table.update(TupleBuilder{7}.view()) = 2;
  CHECK(task.save(CheckpointId{3}).saved.chunks.at(0).size() < 50);
}

}  // namespace
}  // namespace stormlite
