// A bolt's way in: the frames that wait for it, and the credit that it returns for them.
//
// Each sender's window follows how long its frames wait here. A fast bolt gets large batches, and a slow one never has
// more than a moment's work queued, so that back-pressure reaches the spout before a backlog can build.
#pragma once

#include <deque>

#include "runtime/task/core/task.hpp"

namespace stormlite {

class Inbox {
 public:
  struct Arrival {
    Frame frame;
    FrameHeader header;
    Instant at;
    bool earns_credit = true;
    bool is_timed = true;
  };

  explicit Inbox(Task& task);

  // Takes a frame of tuples, or an end.
  void push(const FrameHeader& header, Frame frame);
  bool empty() const { return queue_.empty(); }
  const Arrival& front() const { return queue_.front(); }
  // The bolt is holding tuples of it, whose latency is not known until it lets them go.
  void leave_front_untimed() { queue_.front().is_timed = false; }
  // The front frame has been consumed.
  void pop();

  // Set once every sender has ended and all their tuples are consumed.
  std::optional<Ending> ending() const;
  void peer_replaced(WorkerId peer);

 private:
  struct Sender {
    size_t window;
    size_t consumed = 0;
    bool ended = false;
  };

  Sender& sender_of(const FrameHeader& header);

  Task& task_;
  std::map<std::pair<TaskId, size_t>, Sender> senders_;
  size_t widest_window_;
  std::deque<Arrival> queue_;
  size_t ended_senders_ = 0;
  Ending ending_ = Ending::finished;
};

}  // namespace stormlite
