#pragma once

#include "runtime/components/kafka/client.hpp"

namespace stormlite::kafka {

// One number for a topic's partition, from 1. It is also the partition's number for event time.
using Slot = uint32_t;
using Offsets = std::map<Slot, int64_t>;
inline constexpr int64_t no_offset = -1;

// The answer to a question put to the brokers.
struct Answer {
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
  Offsets offsets;
  std::string cluster_id;
};

// A static member of a consumer group: a worker that is made again takes its old place without a rebalance. The group
// waits in each rebalance until the owner of this object answers with release() or read_from().
class Member : public Client {
 public:
  enum class Phase : uint8_t {
    joining,   // it has no partitions
    offered,   // the group has given it offer()
    reading,   // records arrive
    recalled,  // the group wants every partition back
  };

  explicit Member(Context& context);
  // Leaves the group, so that the others need not wait for its session to run out.
  ~Member();

  static Properties fixed_properties();

  // Hears from the group. Records have a queue of their own, so this goes on under back-pressure.
  void poll();
  Phase phase() const { return phase_; }
  const Offsets& offer() const { return offer_; }
  // `no_offset` means from the beginning.
  void read_from(const Offsets& starts);
  void release();
  // The group has given the partitions to others already.
  bool expelled() const { return rd_kafka_assignment_lost(get()) != 0; }

  // Fills the front of `messages`, which the caller destroys, and returns how many there are.
  size_t fetch(std::span<rd_kafka_message_t*> messages);
  // An error that came among the records or from the group.
  void hear_error(const rd_kafka_message_t& message);
  bool has_fetched() const { return rd_kafka_queue_length(records_) > 0; }
  // The partition's first offset, as of the last fetch.
  int64_t log_start(Slot slot) const;

  // One commit is under way at a time.
  void commit(const Offsets& offsets);
  bool committing() const { return committing_; }
  std::optional<Answer> take_commit() { return std::exchange(commit_, std::nullopt); }

  // These block, and may be called from any thread. They use only the keys of `partitions`.
  Answer ask_ends(Offsets partitions) const;
  // The group's offsets. Those of `from_end` that it lacks are first set to the partition's end.
  Answer ask_starts(const Offsets& partitions, const Offsets& from_end) const;

  Slot slot_of(std::string_view topic, int32_t partition) const;
  const std::string& topic_of(Slot slot) const { return topics_[(slot - 1) % topics_.size()]; }
  int32_t partition_of(Slot slot) const { return static_cast<int32_t>((slot - 1) / topics_.size()); }

 private:
  using List = rd_kafka_topic_partition_list_t;

  static void set_callbacks(rd_kafka_conf_t* config);
  Owned<List> list_of(const Offsets& offsets) const;
  Answer answer_of(rd_kafka_resp_err_t error, const List* list) const;

  Context& context_;
  std::vector<std::string> topics_;
  rd_kafka_queue_t* records_;
  Phase phase_ = Phase::joining;
  Offsets offer_;
  bool committing_ = false;
  std::optional<Answer> commit_;
  std::string last_reported_;
};

// The option "topic", sorted and without repeats.
std::vector<std::string> topics_in(const Options& options);

}  // namespace stormlite::kafka
