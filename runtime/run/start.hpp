// Gets a run's folder ready for a supervisor: first decides, changing nothing, and then acts.
#pragma once

#include "runtime/run/resume.hpp"
#include "runtime/run/run_folder.hpp"
#include "runtime/run/store.hpp"

namespace stormlite {

class Start {
 public:
  // Throws Refused if the start would be wrong, and Error if the store is damaged and --fresh was not given.
  Start(const Topology& topology, const RunFolder& folder, StartRequest request);

  // For --dry-run: what would be kept and what would go, a line each. It verifies every part that would be kept.
  std::vector<std::string> describe() const;
  // What the component would resume from; nothing if it would start anew.
  std::vector<SavedTask> kept_state(const std::string& component) const;

  // The caller has held the run's lock since before the constructor. `tell` hears what the user should know.
  Store carry_out(const std::function<void(std::string_view)>& tell) &&;

 private:
  void read_earlier_run();
  std::string headline() const;
  std::vector<std::string> remarks_on_resuming() const;
  bool loses(const StoredDeadLetter& stored) const;
  void keep_dead_letters(const std::function<void(std::string_view)>& tell);
  void clear_earlier_run(const std::function<void(std::string_view)>& tell);
  void prepare_data_folders() const;
  const std::filesystem::path& archive();

  const Topology& topology_;
  const RunFolder& folder_;
  StartRequest request_;
  std::optional<Store> store_;
  bool damaged_ = false;
  EarlierRun earlier_;
  ResumePlan plan_;
  std::vector<std::string> output_effects_;
  std::filesystem::path archive_;  // where what the earlier run left is kept, once there is something
};

}  // namespace stormlite
