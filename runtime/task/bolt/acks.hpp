// What a bolt tells the ackers. Updates for one root are XORed together before they leave.
#pragma once

#include "runtime/sdk/bolt.hpp"
#include "runtime/task/core/updates.hpp"

namespace stormlite {

// The failure that the exception being handled stands for. Fatal and Restart are thrown on.
Failure failure_from_exception();

class Acks {
 public:
  explicit Acks(Task& task) : task_(task) {}

  void add(RootId root, Edges edges) {
    if (root != root_) start_root(root);
    edges_ ^= edges;
  }

  // Adds an input's own edge, as the task has finished with it. That is no success if it has only held it.
  void ack(RootId root, Edges edge, bool is_success = true) {
    task_.tracer.note(root, report::TraceStep::Kind::ack, edge);
    add(root, edge);
    if (successes_to_note_ > 0 && is_success) [[unlikely]]
      note_success(root);
  }

  // Fills in who failed and when. The input's edge is never acked, so its tree cannot complete. No source
  // knows an untracked input, so the event for that is made here, from `input`.
  void fail(std::span<const RootId> roots, Failure failure, const Input* input = nullptr);

  // Whether the source has given this attempt up, so that its tuples are not worth running.
  bool is_abandoned(RootId root) {
    if (source_of(root) != watched_source_) watch(source_of(root));
    return serial_of(root) < **abandoned_below_;
  }

  void begin_step() { set_stamp(std::max(stamp_, task_.now())); }
  void flush();

 private:
  void start_root(RootId root) {
    if (edges_ != Edges::none) {
      task_.tracer.note(root_, report::TraceStep::Kind::send, edges_);
      updates_.add(root_, edges_);
    }
    root_ = root;
    edges_ = Edges::none;
  }
  // The board keeps the times of the last two successes, so more than two with one stamp would change nothing.
  void set_stamp(Instant time) {
    stamp_ = time;
    successes_to_note_ = 2;
  }
  void note_success(RootId root);
  void watch(TaskId source);

  Task& task_;
  UpdateWriter updates_{task_, FrameKind::acks};
  RootId root_ = RootId::untracked;
  Edges edges_ = Edges::none;
  // The turn's time, nudged on at each failure so that failures and successes within a turn keep their order.
  Instant stamp_{};
  int successes_to_note_ = 0;
  RootId failed_root_{UINT64_MAX};
  Cell<Serial> nothing_abandoned_;
  TaskId watched_source_{};
  const Cell<Serial>* abandoned_below_ = &nothing_abandoned_;
};

}  // namespace stormlite
