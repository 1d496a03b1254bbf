// A worker without its sockets: it makes the worker's tasks, passes frames and commands to them, and steps them in
// turn.
#pragma once

#include "runtime/task/core/task.hpp"

namespace stormlite {

// What the worker that opens a link says first.
struct Greeting {
  Epoch epoch;
  uint32_t from_incarnation;
  uint32_t to_incarnation;
  uint64_t from;  // a WorkerId
};

// An exception from obey() or turn() is the end of the worker. Its last words are in last_words().
class Host final : private Post {
 public:
  Host(const Layout& layout, const RunInfo& run, Board& board, Environment& environment, WorkerId id);
  virtual ~Host();

  void obey(const Command& command);
  // Throws Error if the frame is malformed; the link is then of no further use.
  void receive(WorkerId from, Frame frame);
  // Steps each task once, and returns when the next turn is due unless something arrives first.
  Instant turn();
  bool exited() const { return exited_; }
  // For the exception being handled.
  report::Dying last_words() const;

  Greeting greeting_for(WorkerId peer) const;
  // Only the present incarnation of a peer, of this epoch, may link: a stale frame must never get in.
  bool admits(const Greeting& greeting);
  void link_lost(WorkerId peer, std::string why);

 private:
  void deliver(Frame frame) override;
  void begin(const command::Begin& begin);
  void halt();
  void relink_replaced_peers();
  void running(TaskId task);

  Site site_;
  WorkerId id_;
  WorkerBoard& board_;
  Epoch epoch_{};
  Mode mode_ = Mode::starting;
  std::map<TaskId, std::unique_ptr<Task>> tasks_;
  std::map<TaskId, std::unique_ptr<Task>> survivors_;  // between a Halt and a Begin
  std::map<WorkerId, uint32_t> peers_;                 // with their incarnations
  uint32_t deaths_seen_ = 0;
  bool delivered_locally_ = false;
  std::optional<CheckpointId> settling_;
  bool exited_ = false;
};

}  // namespace stormlite
