// All that tasks know of the world. A worker provides it with sockets and a clock, and the simulator with neither.
#pragma once

#include "runtime/task/protocol/board.hpp"
#include "runtime/task/protocol/control.hpp"
#include "runtime/task/protocol/frame.hpp"

namespace stormlite {

// The facts of a run that its topology does not give.
struct RunInfo {
  std::string run_id;
  std::map<std::string, std::filesystem::path> data_folders;  // by component
  int input_fd = -1;
  int results_fd = -1;
  Serial furthest_lead = Serial{1} << 26;  // of a source's frames over its board; far beyond what any has in flight
};

class Environment {
 public:
  virtual Instant now() = 0;
  virtual EdgeIds::Draw edge_ids(TaskId task) = 0;

  // Frames to one worker arrive in order, and are lost only with the link.
  virtual void send(WorkerId to, Frame frame) = 0;
  virtual void flush() = 0;
  // Drops the link to this worker, if there is one, with all that is queued on it, and makes a new one.
  virtual void link(WorkerId to) = 0;
  virtual void unlink_all() = 0;
  virtual void report(Report report) = 0;

  virtual void wake_when_ready(int fd, bool for_writing) = 0;
  virtual void forget(int fd) = 0;
  virtual std::function<void()> waker() = 0;

 protected:
  ~Environment() = default;
};

// How a task's frames leave it.
class Post {
 public:
  virtual void deliver(Frame frame) = 0;

 protected:
  ~Post() = default;
};

// What a task is made from.
struct Site {
  const Layout& layout;
  const RunInfo& run;
  Board& board;
  Environment& environment;
  Post& post;

  // No sound frame names a later attempt of this source.
  Serial serial_bound(TaskId source) const { return *board[source].source.next_serial + run.furthest_lead; }
};

// Serials index arrays, so a damaged one could cost any amount of memory and time.
inline void require_below(Serial bound, SerialRun attempts) {
  if (attempts.first > bound || attempts.count > bound - attempts.first) [[unlikely]]
    throw_malformed("a frame names an attempt that was never made");
}

}  // namespace stormlite
