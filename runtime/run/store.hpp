// The last checkpoint and the dead letters of one topology, in one SQLite database.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "runtime/state/snapshot.hpp"

namespace stormlite {

class Layout;
struct Manifest;

struct StoredDeadLetter {
  DeadLetterId id{};
  double time = 0;  // Unix seconds
  bool marked_for_retry = false;
  DeadLetter letter;

  std::string json() const;
};

// Every method throws Error with the cause if the disk is full, or if the store is damaged or of a newer format.
// Commands may open it beside a running supervisor. A forked worker must not touch it.
class Store {
 public:
  static bool exists(const std::filesystem::path& file);
  // Deletes the store, or moves its files into the folder `keep_in`.
  static void remove(const std::filesystem::path& file, const std::filesystem::path& keep_in = {});

  // Makes an empty store, with a new run id, unless one exists.
  explicit Store(const std::filesystem::path& file);
  Store(Store&&) noexcept;
  ~Store();

  Manifest manifest() const;
  // Checks all but the tasks' parts, which load() checks.
  void verify() const;

  // 0 before the first commit of a run.
  CheckpointId last_checkpoint() const;

  // One for each task that the component had at the last checkpoint, verified; empty if it has no part in it.
  // If `wanted` has a flag for each of them, those that are not wanted come without their chunks.
  std::vector<SavedTask> load(const std::string& component, const std::vector<bool>& wanted = {}) const;

  // Stores one snapshot for each source task, with the layout's components as resuming must know them, all or
  // nothing, and syncs. Where a component's parallelism has changed, its snapshots replace all that it had.
  void commit(CheckpointId checkpoint, const Layout& layout, std::span<const Snapshot> snapshots);

  // The input was processed to its end, so the next submit starts from the beginning.
  void mark_finished();

  // Forgets the state and the dead letters of these components.
  void drop(std::span<const std::string> components);

  uint64_t dead_letter_count() const;
  // Oldest first, up to `most` with ids above `after`.
  std::vector<StoredDeadLetter> dead_letters(DeadLetterId after, size_t most) const;
  // The same, of those that `dead-letters --retry` has marked and no task has taken.
  std::vector<Retry> retries(DeadLetterId after, size_t most) const;
  // Oldest first. No transaction is open during a visit, so a slow reader holds nothing up.
  void visit_dead_letters(const std::function<void(const StoredDeadLetter&)>& visit) const;
  // Each takes all the dead letters if `ids` is empty, and returns how many it took. Unreadable ones are never marked.
  uint64_t mark_for_retry(std::span<const DeadLetterId> ids);
  uint64_t clear_dead_letters(std::span<const DeadLetterId> ids);

 private:
  class Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace stormlite
