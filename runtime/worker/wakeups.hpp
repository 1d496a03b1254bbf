// The descriptors and threads that components want to be woken by, behind one descriptor for the event loop. Asio could
// wait on them itself, but it would make them non-blocking, and some, like the user's stdin, are not ours to change.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

namespace stormlite {

// Lives as long as its process, so that a waker stays safe to call.
class Wakeups {
 public:
  Wakeups();

  // Readable when something has happened.
  int fd() const { return epoll_; }
  // Clears it.
  void collect();

  void watch(int fd, bool for_writing);
  void forget(int fd);
  std::function<void()> waker() const;

 private:
  int epoll_;
  int bell_;
  std::map<int, uint32_t> armed_;  // epoll events, by descriptor
};

}  // namespace stormlite
