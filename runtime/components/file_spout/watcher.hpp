#pragma once

#include <set>
#include <span>

#include "runtime/components/file_spout/survey.hpp"
#include "runtime/sdk/context.hpp"

namespace stormlite::files {

// Says when a survey is worth taking. Where inotify is not to be had, it never does, and only timers are left.
class Watcher {
 public:
  Watcher(Context& context, std::filesystem::path folder);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  // Returns whether any of them is new, and so may have changed unseen.
  bool watch(std::span<const Sighting> files);
  // Whether anything has changed since the last call. If not, it asks for a turn when something does.
  bool take_changes();

 private:
  Context& context_;
  std::filesystem::path folder_;
  File inotify_;
  std::set<FileId> watched_;
};

}  // namespace stormlite::files
