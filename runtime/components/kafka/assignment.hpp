#pragma once

#include "runtime/components/kafka/errand.hpp"
#include "runtime/components/kafka/progress.hpp"

namespace stormlite::kafka {

// A spout task's dealings with its group: it takes partitions, commits what is decided, and gives partitions back
// only when the group has all that was read of them, so that a rebalance repeats nothing.
class Assignment {
 public:
  Assignment(Context& context, Member& member, Progress& progress);

  // Call this on every turn.
  void poll(SpoutOutput& out);
  // The partition has no more records for now, or has again.
  void set_caught_up(Slot slot, bool caught_up, SpoutOutput& out);
  // Tells the bolts how each partition stands.
  void show_flows(SpoutOutput& out);
  // Records of so many bytes have left librdkafka's queue.
  void note_taken(size_t records, size_t bytes);
  // Nothing is left that the group could be told now.
  bool settled() const;

 private:
  void take_offer(SpoutOutput& out);
  void hand_back(SpoutOutput& out);
  void commit();
  void survey(SpoutOutput& out);
  void show_lag();
  bool succeeded(const Answer& answer);
  std::string_view obstacle() const;

  Context& context_;
  Member& member_;
  Progress& progress_;
  const bool starts_at_end_;
  Errand<Answer> starts_;
  Errand<Answer> ends_;
  Instant next_try_{};  // of asking for the starts, or of a commit, after one has failed
  Instant next_survey_{};
  Instant handover_deadline_ = never;
  size_t taken_since_survey_ = 0;
  bool connected_ = true;
  bool awaits_lease_ = false;
  std::vector<Slot> announced_;  // to the bolts, as partitions that have not ended
  std::string shown_obstacle_;
};

}  // namespace stormlite::kafka
