// How far a spout task has come in each partition. Three offsets follow one another:
//
//   read      after the last record emitted. The checkpoint holds it, and a restart goes on from it.
//   decided   every record below it has succeeded or is a dead letter, in a durable checkpoint.
//   in_group  the group has it. Another instance would go on from here.
//
// A partition can move between the tasks of one spout when the group cannot be told, as after an outage. So a task
// also takes a lease on it, a lock in a file that they share, and hands on its position through that file.
#pragma once

#include "runtime/components/kafka/member.hpp"
#include "runtime/sdk/file.hpp"
#include "runtime/sdk/receipts.hpp"

namespace stormlite::kafka {

struct Position {
  int64_t rewinds = 0;  // how often the partition's own offsets have gone back, as when its topic is made anew
  int64_t offset = no_offset;

  friend auto operator<=>(const Position&, const Position&) = default;
};

struct Partition {
  Position read;
  Position saved;  // `read` at the last checkpoint
  Position decided;
  Position in_group;
  int64_t end = 0;
  bool leased = false;
  bool owned = false;  // offered by the group, and not yet given back
  bool caught_up = false;
  bool hole_reported = false;
};

class Progress {
 public:
  explicit Progress(Context& context);

  std::map<Slot, Partition>& partitions() { return partitions_; }
  // `read` of each partition that is owned.
  Offsets owned() const;
  // False until the run has first been given partitions.
  bool has_begun() const { return !cluster_id_.empty(); }

  // Makes these the owned partitions. False while another task has the lease of one.
  bool own(const Offsets& partitions);
  // Goes on from the group's offsets where they are ahead. Throws Fatal if they are another cluster's.
  void adopt(const Answer& group);
  // Gives up the leases that are no longer needed.
  void return_leases();

  std::string save(CheckpointId checkpoint, std::optional<MessageNumber> next_message);
  void committed(CheckpointId checkpoint, MessageNumber decided);

  // What the group has yet to be told.
  Offsets untold() const;
  void told(const Offsets& offsets);
  // The group has all that was read.
  bool all_told() const;

 private:
  bool lease(Slot slot);

  File leases_;
  std::string cluster_id_;
  std::map<Slot, Partition> partitions_;
  Receipts<std::map<Slot, Position>> receipts_;
};

}  // namespace stormlite::kafka
