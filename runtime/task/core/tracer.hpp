// A task's part in `stormlite trace`. A source puts the roots that it picks on the board, and every task reports what
// it does within those trees. Nothing travels with the tuples, so with no viewer this costs one test of a flag.
#pragma once

#include "runtime/task/core/environment.hpp"

namespace stormlite {

class Tracer {
 public:
  Tracer(const Site& site, TaskId task) : site_(site), task_(task) {}

  // Between traced messages, a viewer costs nothing either.
  void begin_step() {
    const auto is_tracing = [&](TaskId source) { return *site_.board[source].source.has_traced_message; };
    on_ = has_tracing && *site_.board.tracing &&
          (is_tracing(task_) || std::ranges::any_of(site_.layout.task(task_).sources, is_tracing));
  }
  bool on() const { return has_tracing && on_; }
  bool follows(RootId root) const { return on() && root != RootId::untracked && *slot_of(root) == root; }
  void follow(RootId root) {
    slot_of(root).set(root);
    site_.board[task_].source.has_traced_message.set(true);
    on_ = true;
  }

  // Does nothing unless the tree is being followed.
  void note(RootId root, report::TraceStep::Kind kind, Edges edges) const {
    if (follows(root)) [[unlikely]]
      note({.root = root, .kind = kind, .edges = edges});
  }
  [[gnu::cold]] void note(report::TraceStep step) const;
  // The bundles of a frame on its way to `to`.
  void note_emits(std::string_view frame, TaskId to, size_t input) const;

 private:
  Cell<RootId>& slot_of(RootId root) const {
    auto& slots = site_.board[source_of(root)].source.traced;
    return slots[serial_of(root) % slots.size()];
  }

  const Site& site_;
  TaskId task_;
  bool on_ = false;
};

}  // namespace stormlite
