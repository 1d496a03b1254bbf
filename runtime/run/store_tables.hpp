// The rows behind a Store. Every row has a checksum and is counted in the manifest.
#pragma once

#include <set>

#include "runtime/run/database.hpp"
#include "runtime/run/manifest.hpp"
#include "runtime/run/seal.hpp"
#include "runtime/run/store.hpp"

namespace stormlite {

struct TaskKey {
  const std::string& component;
  size_t index;
};

class Store::Tables {
 public:
  // Opens the files, and makes the tables if the seal says that there are none yet.
  explicit Tables(const std::filesystem::path& file);

  Database& database() { return database_; }

  Manifest read_manifest();
  // One synced transaction, in which `edit` changes rows and the manifest to match.
  void change(const std::function<void(Manifest&)>& edit);
  // The same for the holder of the run's lock, whose transactions must never be lost unnoticed.
  void change_and_seal(const std::function<void(Manifest&)>& edit);

  SavedTask read_task(const TaskKey& key, const TaskRecord& record);
  void write_task(const TaskKey& key, TaskRecord& record, CheckpointId checkpoint, const Snapshot& snapshot);
  void erase_tasks(const std::string& component);

  void add_dead_letter(Manifest& manifest, const DeadLetter& letter);
  uint64_t erase_dead_letter(DeadLetterId id);
  // The values of the column `marked`. A letter that a task has taken stays until its message is decided.
  enum class Which : uint8_t { all, to_retry, taken };
  std::vector<StoredDeadLetter> read_dead_letters(DeadLetterId after, size_t most, Which which);
  void note_taken(DeadLetterId id);
  using Undecided = std::multiset<std::pair<std::string, uint64_t>>;  // a component, and the hash of a payload
  uint64_t erase_taken_except(Undecided undecided);

  [[noreturn]] void damaged(std::string_view how) const { throw DamagedStore(database_.file(), how); }

 private:
  void create();
  void check_against_seal(uint64_t sealed);
  void write_manifest(const Manifest& manifest);

  Seal seal_;
  Database database_;
};

}  // namespace stormlite
