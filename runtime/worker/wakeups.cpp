#include "runtime/worker/wakeups.hpp"

#include <array>
#include <cerrno>

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "runtime/tuple/error.hpp"

namespace stormlite {

Wakeups::Wakeups() : epoll_(epoll_create1(EPOLL_CLOEXEC)), bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = bell_}};
  if (epoll_ctl(epoll_, EPOLL_CTL_ADD, bell_, &event) != 0)
    throw Error(with_errno("cannot set up a worker's wake-ups"));
}

void Wakeups::collect() {
  std::array<epoll_event, 64> events{};
  for (int count = events.size(); count == events.size();) {
    count = epoll_wait(epoll_, events.data(), events.size(), 0);
    for (int i = 0; i < count; ++i) {
      eventfd_t rings = 0;
      const int fd = events[i].data.fd;
      fd == bell_ ? eventfd_read(bell_, &rings) : armed_[fd] = 0;
    }
  }
}

void Wakeups::watch(int fd, bool for_writing) {
  const auto [entry, is_new] = armed_.try_emplace(fd, 0);
  const uint32_t events = entry->second | (for_writing ? EPOLLOUT : EPOLLIN);
  if (events == entry->second) return;
  epoll_event event{.events = events | EPOLLONESHOT, .data = {.fd = fd}};
  entry->second = events;
  if (epoll_ctl(epoll_, is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &event) == 0) return;
  if (errno != EPERM) throw Error(with_errno("cannot wait for a descriptor"));
  // A regular file, which is always ready.
  armed_.erase(entry);
  eventfd_write(bell_, 1);
}

void Wakeups::forget(int fd) {
  if (armed_.erase(fd) > 0) epoll_ctl(epoll_, EPOLL_CTL_DEL, fd, nullptr);
}

std::function<void()> Wakeups::waker() const {
  return [bell = bell_] { eventfd_write(bell, 1); };
}

}  // namespace stormlite
