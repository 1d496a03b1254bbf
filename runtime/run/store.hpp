// The last checkpoint and the dead letters of one topology, in one SQLite database.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>

#include "runtime/state/snapshot.hpp"

namespace stormlite {

class Layout;

// Every method throws Error with the cause if the disk is full, or if the store is damaged or of a newer format.
// Commands may open it beside a running supervisor. A forked worker must not touch it.
class Store {
 public:
  explicit Store(const std::filesystem::path& file);
  Store(Store&&) noexcept;
  ~Store();

  // 0 before the first commit of a run.
  CheckpointId last_checkpoint() const;

  // One for each task that the component had at the last checkpoint, verified; empty if it has no part in it.
  std::vector<SavedTask> load(const std::string& component) const;

  // Stores one snapshot for each source task, with the layout's components as resuming must know them, all or
  // nothing, and syncs. Where a component's parallelism has changed, its snapshots replace all that it had.
  void commit(CheckpointId checkpoint, const Layout& layout, std::span<const Snapshot> snapshots);

  // The input was processed to its end, so the next submit starts from the beginning.
  void mark_finished();

  uint64_t dead_letter_count() const;
  // Those that `dead-letters --retry` has marked, oldest first, up to `most` with ids above `after`.
  std::vector<Retry> retries(DeadLetterId after, size_t most) const;

 private:
  struct Database;
  std::unique_ptr<Database> database_;
};

}  // namespace stormlite
