// Checkpoint rounds, one at a time: when the next is due, and gathering its snapshots.
#pragma once

#include "runtime/coordination/cluster.hpp"

namespace stormlite {

class Rounds {
 public:
  struct Statistics {
    CheckpointId last{};
    Instant committed_at{};
    Duration duration{};
    Duration longest_pause{};
  };

  Rounds(const Layout& layout, Cluster& cluster);

  void want(bool soon);
  // `never` if no task has anything new, so an idle topology writes nothing.
  Instant due() const;
  bool under_way() const { return mark_.has_value(); }
  bool wanted_soon() const { return soon_; }

  void begin(bool last);
  // Commits once every source's snapshot is in, and then returns the round's mark.
  std::optional<command::Mark> add(report::Saved saved);
  // A rollback.
  void abandon();

  const Statistics& statistics() const { return statistics_; }

 private:
  const Layout& layout_;
  Cluster& cluster_;
  size_t sources_;
  Duration interval_;
  bool wanted_ = false;
  bool soon_ = false;
  std::optional<command::Mark> mark_;
  Instant began_;
  Instant paid_off_at_{};
  Duration cost_{};  // the last round's longest pause and its commit, without the wait for its markers
  std::vector<Snapshot> snapshots_;
  bool committed_any_ = false;
  Statistics statistics_;
};

}  // namespace stormlite
