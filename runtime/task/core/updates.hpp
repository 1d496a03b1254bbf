// The body of a frame of opens or acks. Neighbouring trees mostly take the same path, and so get the same XOR: each
// update is for a run of roots. It is a gap from the end of the run before (u16), a count (u16) and Edges. The largest
// gap means that the first root follows in full.
#pragma once

#include "runtime/task/core/task.hpp"

namespace stormlite {

// Ackers take turns in blocks of attempts, so that runs stay runs.
inline constexpr Serial acker_block = 64;
inline size_t acker_for(Serial serial, size_t ackers) { return ackers == 1 ? 0 : serial / acker_block % ackers; }

inline constexpr uint16_t full_root_gap = UINT16_MAX;

// Calls visit(first root, count, edges).
template <class Visit>
void for_each_update(std::string_view body, Visit&& visit) {
  uint64_t next = 0;
  for (Reader updates(body); !updates.done();) {
    const auto gap = updates.get<uint16_t>();
    const auto count = updates.get<uint16_t>();
    const auto edges = updates.get<Edges>();
    next = gap == full_root_gap ? updates.get<uint64_t>() : next + gap;
    visit(RootId{std::exchange(next, next + count)}, count, edges);
  }
}

// Gathers updates into runs, and sends each to the acker that has its roots.
class UpdateWriter {
 public:
  UpdateWriter(Task& task, FrameKind kind) : task_(task), kind_(kind), batches_(task.site.layout.ackers().size()) {}

  void add(RootId root, Edges edges) {
    if (number_of(root) != end_ || edges != edges_) start_run(root, edges);
    ++end_;
  }
  void flush();

 private:
  struct Batch {
    Buffer frame;
    uint64_t end = 0;  // of its last run
  };

  void start_run(RootId root, Edges edges);
  void send(size_t acker);

  Task& task_;
  FrameKind kind_;
  std::vector<Batch> batches_;
  uint64_t first_ = 0;
  uint64_t end_ = 0;
  Edges edges_ = Edges::none;
};

}  // namespace stormlite
