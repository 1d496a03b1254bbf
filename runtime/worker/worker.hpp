#pragma once

#include "runtime/task/core/environment.hpp"

namespace stormlite {

// What a worker inherits from the supervisor that forked it.
struct Birthright {
  const Layout& layout;
  const RunInfo& run;
  Board& board;
  WorkerId id;
  int control_fd;
  int listener_fd;
  std::vector<uint16_t> ports;  // by worker
  std::string secret;
};

// The whole life of a worker process: one event loop around a Host.
[[noreturn]] void run_worker(const Birthright& birthright, command::Begin begin);

}  // namespace stormlite
