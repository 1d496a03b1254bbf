#include "cmd/readiness.hpp"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include <sys/socket.h>
#include <sys/un.h>

#include "cmd/display/terminal.hpp"
#include "runtime/sdk/file.hpp"
#include "runtime/tuple/error.hpp"

namespace stormlite {
namespace {

bool send_datagram(const std::string& path, std::string_view message) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() > sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return false;
  }
  std::ranges::copy(path, address.sun_path);
  if (path.starts_with('@')) address.sun_path[0] = '\0';  // the abstract namespace
  const File sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return sender.is_open() &&
         sendto(sender.fd(), message.data(), message.size(), 0, reinterpret_cast<const sockaddr*>(&address),
                offsetof(sockaddr_un, sun_path) + path.size()) >= 0;
}

}  // namespace

Readiness::Readiness() {
  if (const char* path = std::getenv("NOTIFY_SOCKET")) socket_ = path;
  unsetenv("NOTIFY_SOCKET");
}

void Readiness::announce() {
  const std::string path = std::exchange(socket_, "");
  if (!path.empty() && !send_datagram(path, "READY=1"))
    print_note(with_errno("cannot tell the service manager at " + path + " that it runs"));
}

}  // namespace stormlite
