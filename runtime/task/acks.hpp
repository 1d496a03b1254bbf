// What a bolt tells the ackers. Updates for one root are XORed together before they leave.
#pragma once

#include "runtime/task/task.hpp"

namespace stormlite {

// Ackers take turns in blocks of attempts, so that runs of verdicts stay runs.
inline constexpr Serial acker_block = 64;
inline size_t acker_for(Serial serial, size_t ackers) { return ackers == 1 ? 0 : serial / acker_block % ackers; }

// The failure that the exception being handled stands for. Fatal and Restart are thrown on.
Failure failure_from_exception();

class Acks {
 public:
  explicit Acks(Task& task) : task_(task), frames_(task.site.layout.ackers().size()) {}

  void add(RootId root, Edges edges) {
    if (root != root_) start_root(root);
    edges_ ^= edges;
  }

  // Adds an input's own edge, as the task has finished with it. That is no success if it has only held it.
  void ack(RootId root, Edges edge, bool is_success = true) {
    task_.tracer.note(root, report::TraceStep::Kind::ack, edge);
    add(root, edge);
    if (is_success && root != failed_root_) task_.board.successes.note(root, stamp_);
  }

  // Fills in who failed and when. The input's edge is never acked, so its tree cannot complete.
  void fail(std::span<const RootId> roots, Failure failure);

  // Whether the source has given this attempt up, so that its tuples are not worth running.
  bool is_abandoned(RootId root) {
    if (source_of(root) != watched_source_) watch(source_of(root));
    return serial_of(root) < **abandoned_below_;
  }

  void begin_step() { stamp_ = std::max(stamp_, task_.now()); }
  void flush();

 private:
  static constexpr size_t frame_bytes = size_t{64} << 10;

  struct Batch {
    Buffer frame;
    RootId previous = RootId::untracked;
  };

  void start_root(RootId root) {
    if (edges_ != Edges::none) {
      task_.tracer.note(root_, report::TraceStep::Kind::send, edges_);
      const size_t acker = acker_for(serial_of(root_), frames_.size());
      auto& [frame, previous] = frames_[acker];
      const uint64_t distance = number_of(root_) - number_of(std::exchange(previous, root_));
      if (distance - 1 < UINT8_MAX) [[likely]]
        store(store(frame.extend(1 + sizeof edges_), static_cast<uint8_t>(distance)), edges_);
      else
        put_in_full(frame);
      if (frame.size() >= frame_bytes) [[unlikely]]
        send(acker);
    }
    root_ = root;
    edges_ = Edges::none;
  }
  void put_in_full(Buffer& frame) const;
  void send(size_t acker);
  void watch(TaskId source);

  Task& task_;
  std::vector<Batch> frames_;
  RootId root_ = RootId::untracked;
  Edges edges_ = Edges::none;
  // The turn's time, nudged on at each failure so that failures and successes within a turn keep their order.
  Instant stamp_{};
  RootId failed_root_{UINT64_MAX};
  Cell<Serial> nothing_abandoned_;
  TaskId watched_source_{};
  const Cell<Serial>* abandoned_below_ = &nothing_abandoned_;
};

}  // namespace stormlite
