// A cluster in one thread: the real Hosts and the real Coordinator, with simulated time, links, processes and disk.
// Each link keeps its order, but has delays of its own, so frames overtake each other between links. A death loses any
// tail of what the worker had sent. All chance comes from one seed.
#pragma once

#include <random>

#include "runtime/coordination/coordinator.hpp"
#include "runtime/task/host.hpp"
#include "tests/simulation/auditor.hpp"

namespace stormlite::simulation {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  uint64_t below(uint64_t bound) { return engine_() % bound; }
  bool one_in(uint64_t times) { return below(times) == 0; }

 private:
  std::mt19937_64 engine_;
};

// What outlives a supervisor.
struct Disk {
  struct Task {
    std::string state;
    std::vector<std::pair<CheckpointId, std::string>> chunks;
  };
  CheckpointId checkpoint{};
  std::map<std::string, std::vector<Task>> components;
  std::vector<DeadLetter> dead_letters;
};

// One life of a supervisor. Destroying it is kill -9 of everything.
class World final : private Cluster {
 public:
  World(const Topology& topology, Disk& disk, Dice& dice, Auditor& auditor);
  virtual ~World();

  // Runs until the topology is over, which it returns, or for this long.
  bool run_for(Duration time);

  void kill_any_worker();
  void break_any_link();
  // As SIGSTOP would.
  void freeze(WorkerId worker);
  // As the supervisor's pulse would, in the middle of a task's work.
  void interrupt() { board_->pulse.add(1); }

  Instant now() override { return now_; }
  Coordinator& coordinator() { return coordinator_; }
  const Layout& layout() const { return layout_; }
  Board& board() { return *board_; }
  const std::vector<report::Event>& events() const { return events_; }

 private:
  class Process;
  struct Connection;

  // Keeps the order of one direction of a link.
  struct Lane {
    Instant busy_until{};
  };
  void later(Lane& lane, std::function<void()> action);
  void at(Instant time, std::function<void()> action);
  void poll_coordinator();
  void die(const std::shared_ptr<Process>& process, const Death& death);

  void spawn(WorkerId worker, command::Begin begin) override;
  void kill(WorkerId worker) override;
  void tell(WorkerId worker, const Command& command) override;
  CheckpointId last_checkpoint() override { return disk_.checkpoint; }
  std::vector<SavedTask> load(const std::string& component, const std::vector<bool>& wanted) override;
  void commit(CheckpointId checkpoint, std::vector<Snapshot> snapshots) override;
  void mark_finished() override {}
  std::vector<Retry> retries() override { return {}; }
  void record(const report::Event& event) override { events_.push_back(event); }

  Disk& disk_;
  Dice& dice_;
  Auditor& auditor_;
  Instant now_ = Instant(std::chrono::hours(1));
  std::multimap<Instant, std::function<void()>> agenda_;
  Layout layout_;
  RunInfo run_;
  std::unique_ptr<Board> board_ = std::make_unique<Board>();
  Coordinator coordinator_{layout_, *board_, *this};
  Instant next_poll_ = never;
  std::map<WorkerId, std::shared_ptr<Process>> processes_;
  // Connections that a worker's listener holds for it, or for its successor.
  std::map<WorkerId, std::vector<std::shared_ptr<Connection>>> backlogs_;
  std::vector<report::Event> events_;
};

}  // namespace stormlite::simulation
