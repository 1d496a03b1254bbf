// One arrangement of a topology's tasks, with its processes and its coordinator. A run has one, and another after each
// rebalance, which resumes from the checkpoint at which the last one stopped.
#pragma once

#include "runtime/coordination/coordinator.hpp"
#include "runtime/coordination/rates.hpp"
#include "runtime/run/line_log.hpp"
#include "runtime/run/output_claims.hpp"
#include "runtime/supervisor/processes.hpp"
#include "runtime/supervisor/supervise.hpp"
#include "runtime/supervisor/viewers.hpp"

namespace stormlite {

// What lasts through the whole run.
struct RunServices {
  const Launch& launch;
  RunInfo info;
  LineLog events;
  LineLog logs;
  Viewers viewers;
  Instant started;
  uint64_t dead_letters;
  OutputClaims outputs{launch.topology, launch.folder};
  bool status_is_stale = false;
  bool finished = false;  // and the store is yet to be told
};

class Deployment final : private Cluster, private Processes::Owner {
 public:
  Deployment(boost::asio::io_context& io, RunServices& run, Topology plan);

  // Carries on the counts of failures and replays.
  void continue_from(Deployment& earlier);
  std::string status();
  void record(const report::Event& event) override;

 private:
  struct Unmap {
    void operator()(Board* board) const;
  };

  Instant now() override { return std::chrono::steady_clock::now(); }
  void spawn(WorkerId worker, command::Begin begin) override { processes.spawn(worker, std::move(begin)); }
  void kill(WorkerId worker) override { processes.kill(worker); }
  void tell(WorkerId worker, const Command& command) override;
  CheckpointId last_checkpoint() override { return run_.launch.store.last_checkpoint(); }
  std::vector<SavedTask> load(const std::string& component, const std::vector<bool>& wanted) override {
    return run_.launch.store.load(component, wanted);
  }
  void commit(CheckpointId checkpoint, std::vector<Snapshot> snapshots) override;
  void mark_finished() override;
  std::vector<Retry> retries() override { return run_.launch.store.retries(DeadLetterId{}, INT64_MAX); }

  void on_report(WorkerId worker, Report report) override;
  void on_death(WorkerId worker, const Death& death) override;
  void on_output(WorkerId worker, std::string_view line) override;

  RunServices& run_;
  std::unique_ptr<Board, Unmap> board_;

 public:
  const Topology topology;
  const Layout layout{topology};
  Processes processes;
  Coordinator coordinator{layout, *board_, *this};
  Rates rates{layout, *board_, now()};
  // What is to follow once this one has stopped.
  std::optional<Topology> successor;
  bool is_successor = false;
};

}  // namespace stormlite
