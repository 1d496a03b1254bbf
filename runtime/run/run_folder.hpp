// Where a topology's run is kept: $STORMLITE_HOME/NAME, readable by its owner alone.
#pragma once

#include <filesystem>
#include <string>

namespace stormlite {

class RunFolder {
 public:
  explicit RunFolder(const std::string& name);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path store_file() const { return path_ / "checkpoint.db"; }
  std::filesystem::path status_file() const { return path_ / "status.json"; }
  std::filesystem::path events_file() const { return path_ / "events.jsonl"; }
  std::filesystem::path logs_file() const { return path_ / "logs.jsonl"; }
  std::filesystem::path results_file() const { return path_ / "stdout"; }
  std::filesystem::path data_folder(const std::string& component) const { return path_ / "data" / component; }

  // Returns a listening Unix socket that only the owner can open, however long the folder's path is.
  int listen_for_commands() const;
  // Replaces the status file, so that a reader sees the old text or the new. Does nothing if the disk is full.
  void write_status(std::string_view json) const;

 private:
  std::filesystem::path path_;
};

}  // namespace stormlite
