// Where a topology's run is kept: $STORMLITE_HOME/NAME, readable by its owner alone.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/sdk/file.hpp"
#include "runtime/tuple/error.hpp"

namespace stormlite {

// What was asked for would be wrong or would destroy something, so nothing was done.
class Refused : public Error {
 public:
  using Error::Error;
};

class RunFolder {
 public:
  static std::filesystem::path home();
  // Of the topologies that have been started, sorted.
  static std::vector<std::string> names();

  // Touches nothing.
  explicit RunFolder(const std::string& name);
  void create() const;
  bool was_started() const { return std::filesystem::exists(status_file()); }

  std::string name() const { return path_.filename(); }
  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path store_file() const { return path_ / "checkpoint.db"; }
  std::filesystem::path status_file() const { return path_ / "status.json"; }
  std::filesystem::path events_file() const { return path_ / "events.jsonl"; }
  std::filesystem::path logs_file() const { return path_ / "logs.jsonl"; }
  std::filesystem::path results_file() const { return path_ / "stdout"; }
  std::filesystem::path outputs_file() const { return path_ / "outputs"; }
  std::filesystem::path earlier_runs() const { return path_ / "earlier"; }
  std::filesystem::path data_folders() const { return path_ / "data"; }
  std::filesystem::path data_folder(const std::string& component) const { return data_folders() / component; }

  // A run holds the lock exclusively until its last process has gone. Whoever shares it knows that nothing runs.
  enum class Hold { exclusive, shared };
  std::optional<File> try_lock(Hold hold) const;

  // Returns a listening Unix socket that only the owner can open, however long the folder's path is.
  int listen_for_commands() const;
  // A non-blocking connection, if something listens.
  std::optional<File> connect() const;
  // Replaces the status file, so that a reader sees the old text or the new. If the disk is full it overwrites the
  // file in room set aside before, so that the cause of the failure can still be read. Never throws.
  void write_status(std::string_view json) const;

 private:
  std::filesystem::path lock_file() const { return path_ / "stormlite.lock"; }

  std::filesystem::path path_;
};

}  // namespace stormlite
