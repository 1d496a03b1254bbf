#include "runtime/components/file_spout/watcher.hpp"

#include <array>

#include <sys/inotify.h>
#include <unistd.h>

namespace stormlite::files {

Watcher::Watcher(Context& context, std::filesystem::path folder)
    : context_(context), folder_(std::move(folder)), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

Watcher::~Watcher() {
  if (inotify_.is_open()) context_.forget(inotify_.fd());
}

bool Watcher::watch(std::span<const Sighting> files) {
  constexpr uint32_t renamings = IN_CREATE | IN_MOVE | IN_DELETE;
  ::inotify_add_watch(inotify_.fd(), folder_.c_str(), renamings);
  std::set<FileId> present;
  bool added = false;
  for (const Sighting& file : files) {
    present.insert(file.id);
    if (watched_.contains(file.id)) continue;
    ::inotify_add_watch(inotify_.fd(), file.path.c_str(), IN_MODIFY);
    ::inotify_add_watch(inotify_.fd(), std::filesystem::path(file.path).parent_path().c_str(), renamings);
    added = true;
  }
  watched_ = std::move(present);
  return added;
}

bool Watcher::take_changes() {
  if (!inotify_.is_open()) return false;
  std::array<char, 16 << 10> events;
  if (::read(inotify_.fd(), events.data(), events.size()) > 0) return true;
  context_.wake_when_readable(inotify_.fd());
  return false;
}

}  // namespace stormlite::files
