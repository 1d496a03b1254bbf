// Keeps a topology moving when crashes that roll it back come sooner than its checkpoints do.
//
// After the second such crash in a short while, the sources behind it may run only a stride ahead of the last
// checkpoint: a quarter of what the crash undid at first, and twice as far after each checkpoint.
#pragma once

#include "runtime/coordination/cluster.hpp"

namespace stormlite {

class Strides {
 public:
  Strides(const Layout& layout, Board& board) : layout_(layout), board_(board) {}

  void note_crash(const std::vector<TaskId>& sources, Instant now);
  void begin_epoch();
  void begin_round();
  void note_commit();
  bool limit_any() const;

 private:
  struct Source {
    uint64_t stride = 0;  // in attempts; 0 for no limit
    Serial marked = 0;    // the attempts that were over when the last round began
    Serial committed = 0;
    std::optional<Instant> crashed_at;
  };

  void publish();

  const Layout& layout_;
  Board& board_;
  std::map<TaskId, Source> sources_;
};

}  // namespace stormlite
