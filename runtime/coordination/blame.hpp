// Works out, from the board as a worker left it, which record makes that worker crash.
//
// One crash is bad luck. A second, with some of the same messages in flight, makes them suspects, to be tried in
// smaller and smaller groups. Only a crash with a single message in flight is charged to that message. This memory is
// the supervisor's because the crash may take the source with it.
#pragma once

#include "runtime/coordination/cluster.hpp"

namespace stormlite {

class Blame {
 public:
  Blame(const Layout& layout, Board& board) : layout_(layout), board_(board) {}

  // Returns whether a record could be the cause. Throws Fatal if a committing bolt crashes on everything.
  bool note_crash(WorkerId worker, const std::string& cause, bool by_sigkill, Instant now);

  // New suspects are handed out once; charges, until their message is behind a checkpoint.
  Suspicion take_suspicion(TaskId source);
  ApplySuspicion apply_suspicion(TaskId bolt) const;
  void forget_below(TaskId source, MessageNumber decided);

  // A bolt has skipped a tuple and applied none since. It may yet turn out to be broken, and then the skip must not
  // have been committed.
  bool awaits_witness() const;

  // The sources whose trees reach the worker.
  std::vector<TaskId> sources_of(WorkerId worker) const;

 private:
  struct SourceRecord {
    MessageNumber crashed_from = 0;
    MessageNumber crashed_until = 0;
    Suspicion suspicion;
  };
  struct BoltRecord {
    uint64_t crashed_near = 0;
    std::map<uint64_t, uint32_t> crashes;  // by fingerprint
    ApplySuspicion suspicion;
    std::optional<uint64_t> skipped_at;
    uint32_t skips_in_a_row = 0;
  };

  void note_apply_crash(TaskId bolt, const std::string& cause, bool by_sigkill);

  const Layout& layout_;
  Board& board_;
  std::map<TaskId, SourceRecord> sources_;
  std::map<TaskId, BoltRecord> bolts_;
};

}  // namespace stormlite
