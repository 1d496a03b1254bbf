// The tuples that a plain bolt has kept to ack later. Holding one is like emitting it to oneself: it gets an edge of
// its own in each of its trees, which stays open until the bolt acks it.
#pragma once

#include <boost/container/small_vector.hpp>

#include "runtime/acking/sliding_array.hpp"
#include "runtime/sdk/bolt.hpp"
#include "runtime/task/bolt/acks.hpp"
#include "runtime/task/bolt/inbox.hpp"

namespace stormlite {

using Roots = boost::container::small_vector<RootId, 1>;

class HeldTuples {
 public:
  HeldTuples(Task& task, Acks& acks);

  // It keeps the frame that the tuple came in, so that a timeout can show the tuple.
  Held hold(std::span<const RootId> roots, const Input& input, const Inbox::Arrival& arrival);
  void ack(Held id);
  void fail(Held id, Failure failure);
  void extend(Held id);
  // Adds the tuple's roots to `to`. False if it is held no longer.
  bool add_roots(Held id, Roots& to);

  size_t size() const { return open_; }
  bool has_untracked() const { return untracked_ > 0; }
  // Fails those that have been held for message_timeout.
  void time_out();

 private:
  struct Tuple {
    Roots roots;
    Edges edge = Edges::none;  // none once it is closed
    Instant arrived{};
    Instant deadline{};
    Input input;
    std::shared_ptr<const void> frame;
  };

  Tuple* find(Held id, std::string_view what_the_bolt_did);
  void close(Tuple& tuple);

  Task& task_;
  Acks& acks_;
  EdgeIds edge_ids_;
  SlidingArray<Tuple> tuples_{1};
  size_t open_ = 0;
  size_t untracked_ = 0;
  uint64_t newest_timed_out_ = 0;
  Instant next_check_ = never;
};

}  // namespace stormlite
