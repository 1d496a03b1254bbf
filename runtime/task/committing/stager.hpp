// The way into a committing bolt: it stages and acks tuples as they arrive, and follows each source's verdicts to
// apply the winning attempts in order.
#pragma once

#include "runtime/acking/staging.hpp"
#include "runtime/task/bolt/acks.hpp"
#include "runtime/task/bolt/inbox.hpp"
#include "runtime/task/committing/applier.hpp"
#include "runtime/task/protocol/bundles.hpp"

namespace stormlite {

class Stager {
 public:
  Stager(Task& task, Applier& applier);

  void receive_verdicts(TaskId source, Frame frame);
  void stage(const Inbox::Arrival& arrival);
  void flush() { acks_.flush(); }

  // Applies what is decided. False if it had to leave some for later.
  bool apply_decided();

  bool has_untracked() const { return !untracked_.empty(); }

  // Set once every source's marker has been reached. The streams are held until resume().
  std::optional<command::Mark> aligned_marker() const;
  void resume();

  // Set once every source has ended and all that it decided is applied.
  std::optional<Ending> ending() const;
  // For bolts that follow event time: no partition of any source has anything to give for now.
  bool all_quiet() const;
  // Without ackers, a source's end must wait until its tuples have all arrived.
  void report_ends();

 private:
  struct Feed {
    Staging::Shelf shelf;
    Serial serial_bound = 0;
    std::deque<Frame> frames;
    Reader unread;  // of the front frame
    SerialRun winners;
    Applier::Provenance next;  // of winners.first
    std::string place_prefix;
    uint64_t place_offset = 0;  // a message's position less its number
    std::map<uint32_t, Flow> flows{{0, Flow::active}};
    size_t markers_ahead = 0;
    std::optional<command::Mark> marker;
    std::optional<Ending> ending;
  };

  Feed& feed_of(TaskId source);
  bool may_apply() { return applier_.accepting() && applier_.has_room(); }
  bool follow(Feed& feed);
  void take_verdict(Feed& feed);
  void set_flow(Feed& feed, uint32_t partition, Flow flow);
  void end_partitions(Feed& feed);
  void apply_bundle(const Staging::Entry& entry, const Applier::Provenance& provenance);
  void apply_untracked(const Staging::Entry& entry, const Applier::Provenance& provenance);
  bool passes_check(const Inbox::Arrival& arrival, std::string_view tuples);

  Task& task_;
  Applier& applier_;
  Acks acks_;
  Staging staging_;
  std::map<TaskId, Feed> feeds_;
  std::deque<Staging::Entry> untracked_;
  std::vector<Staging::Entry> message_;
  BundleReader bundles_;
};

}  // namespace stormlite
