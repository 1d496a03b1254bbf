#include "runtime/run/run_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace stormlite {
namespace {

namespace fs = std::filesystem;

constexpr const char* socket_name = "control.sock";
constexpr size_t status_reserve_bytes = 8192;

fs::path path_from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

void make_private_folder(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  make_private_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
    throw Error(with_errno("cannot create " + folder.string()));
  sync_folder(folder.parent_path());
}

// A socket's path may have only 107 bytes, so it is named through a descriptor of its folder.
class SocketAddress {
 public:
  explicit SocketAddress(const fs::path& folder) : folder_(File::open(folder, O_PATH | O_DIRECTORY)) {
    fmt::format_to(address_.sun_path, "/proc/self/fd/{}/{}", folder_.fd(), socket_name);
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  const char* path() const { return address_.sun_path; }

 private:
  File folder_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

bool write_fully(const File& file, std::string_view text) {
  return ::pwrite(file.fd(), text.data(), text.size(), 0) == static_cast<ssize_t>(text.size());
}

}  // namespace

fs::path RunFolder::home() {
  if (const fs::path own = path_from_environment("STORMLITE_HOME"); !own.empty()) return fs::absolute(own);
  if (const fs::path state = path_from_environment("XDG_STATE_HOME"); state.is_absolute()) return state / "stormlite";
  if (const fs::path user = path_from_environment("HOME"); user.is_absolute()) return user / ".local/state/stormlite";
  throw Refused("there is nowhere to keep runs; set STORMLITE_HOME or HOME");
}

std::vector<std::string> RunFolder::names() {
  std::vector<std::string> found;
  if (!fs::exists(home())) return found;
  for (const fs::directory_entry& entry : fs::directory_iterator(home())) {
    const RunFolder folder(entry.path().filename());
    if (::access(folder.lock_file().c_str(), R_OK) == 0 && folder.was_started()) found.push_back(folder.name());
  }
  std::ranges::sort(found);
  return found;
}

RunFolder::RunFolder(const std::string& name) : path_(home() / name) {
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos)
    throw Refused(fmt::format("\"{}\" is not a topology's name; `stormlite status` lists the names", name));
}

void RunFolder::create() const {
  make_private_folder(path_);
  // Starting afresh deletes files here.
  if (!fs::is_empty(path_) && !fs::exists(lock_file()))
    throw Refused(
        fmt::format("{} holds files that are not stormlite's; use another --name or STORMLITE_HOME", path_.string()));
  fs::permissions(path_, fs::perms::owner_all);
  File::open(lock_file(), O_RDONLY | O_CREAT);
}

std::optional<File> RunFolder::try_lock(Hold hold) const {
  File lock = File::open(lock_file(), O_RDWR);
  if (::flock(lock.fd(), LOCK_NB | (hold == Hold::exclusive ? LOCK_EX : LOCK_SH)) == 0) return lock;
  if (errno != EWOULDBLOCK) throw Error(with_errno("cannot lock " + lock_file().string()));
  return std::nullopt;
}

int RunFolder::listen_for_commands() const {
  const SocketAddress address(path_);
  File listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ::unlink(address.path());
  if (!listener.is_open() || ::bind(listener.fd(), address.get(), sizeof(sockaddr_un)) != 0 ||
      ::chmod(address.path(), 0600) != 0 || ::listen(listener.fd(), SOMAXCONN) != 0)
    throw Error(with_errno("cannot listen on " + (path_ / socket_name).string()));
  return listener.release();
}

std::optional<File> RunFolder::connect() const {
  File connection(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (::connect(connection.fd(), SocketAddress(path_).get(), sizeof(sockaddr_un)) != 0) return std::nullopt;
  return connection;
}

void RunFolder::write_status(std::string_view json) const {
  const std::string draft_path = status_file().string() + ".new";
  const File draft(::open(draft_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  const bool has_room =
      ::fallocate(draft.fd(), FALLOC_FL_KEEP_SIZE, 0, json.size() + status_reserve_bytes) == 0 || errno != ENOSPC;
  if (has_room && write_fully(draft, json) && ::rename(draft_path.c_str(), status_file().c_str()) == 0) return;

  ::unlink(draft_path.c_str());
  const File current(::open(status_file().c_str(), O_WRONLY | O_CLOEXEC));
  // Padded, because truncating would give the room back.
  std::string padded(json);
  padded.resize(std::max<off_t>(std::ssize(json), ::lseek(current.fd(), 0, SEEK_END)), ' ');
  write_fully(current, padded);
}

}  // namespace stormlite
