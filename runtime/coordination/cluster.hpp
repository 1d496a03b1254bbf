// All that the coordinator can do to the world. The supervisor does it with processes and a database, and the simulator
// in memory.
#pragma once

#include "runtime/task/protocol/board.hpp"
#include "runtime/task/protocol/control.hpp"

namespace stormlite {

// How a worker ended.
struct Death {
  std::string how;  // "was killed by SIGKILL"
  bool by_sigkill = false;
};

// An Error from any of these fails the topology.
class Cluster {
 public:
  virtual Instant now() = 0;

  virtual void spawn(WorkerId worker, command::Begin begin) = 0;
  // The death is reported later, like any other.
  virtual void kill(WorkerId worker) = 0;
  virtual void tell(WorkerId worker, const Command& command) = 0;

  virtual CheckpointId last_checkpoint() = 0;
  // As Store::load().
  virtual std::vector<SavedTask> load(const std::string& component, const std::vector<bool>& wanted) = 0;
  virtual void commit(CheckpointId checkpoint, std::vector<Snapshot> snapshots) = 0;
  // The next submit is to start from the beginning.
  virtual void mark_finished() = 0;
  virtual std::vector<Retry> retries() = 0;

  virtual void record(const report::Event& event) = 0;

 protected:
  ~Cluster() = default;
};

}  // namespace stormlite
