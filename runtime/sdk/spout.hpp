#pragma once

#include "runtime/sdk/context.hpp"
#include "runtime/sdk/output.hpp"

namespace stormlite {

// Counts a spout task's messages from 0, through every resume with the same parallelism.
using MessageNumber = uint64_t;

// How a partition of a source stands, for bolts that follow event time.
enum class Flow : uint8_t {
  active,  // it has, or may have, more to give right now; so also while disconnected
  idle,    // connected and caught up
  ended,   // it will give no more, or belongs to this task no longer
};

// Each emit is one message, unless it falls between begin_message() and end_message(). has_room() also applies
// `rate` and `--limit`.
class SpoutOutput : public Output {
 public:
  // The tuples in between get one verdict. `id` is any value; unless it is null, it comes back in ack() or fail().
  virtual void begin_message(Value id) = 0;
  virtual void end_message() = 0;
  // Not tracked, so not replayed.
  virtual void emit_untracked(const Emission& emission) = 0;
  // A record that could not be read becomes a dead letter. `place` is like "orders.csv:12".
  virtual void reject(std::string_view record, std::string_view place, std::string_view error) = 0;

  // The number that the next message will have.
  virtual MessageNumber next_number() const = 0;

  // Where the next message comes from, for dead letters: `prefix` followed by `position`, as in "orders.csv:" and 12.
  // The position counts up by itself with each message, so call this only where that is not so.
  virtual void set_place(std::string_view prefix, uint64_t position) = 0;

  // A partition is a part of the input with an order of its own, such as one file. Later messages belong to this
  // one. A task starts with partition 0 alone, active. Repeating either call costs nothing.
  virtual void set_partition(uint32_t partition) = 0;
  virtual void set_flow(uint32_t partition, Flow flow) = 0;

 protected:
  ~SpoutOutput() = default;
};

// A spout only reads forwards. The runtime keeps each message until it is decided, replays it, and stores undecided
// ones in the checkpoint beside the spout's position.
class Spout : public Component {
 public:
  enum class Status {
    more,     // call again when there is room
    waiting,  // nothing for now; the spout has asked its Context for a wake-up
    ended,    // the input is finished
  };

  // Emits while out.has_room(), without blocking. Not called while paused, draining or under back-pressure.
  virtual Status next(SpoutOutput& out) = 0;
  // Called on every turn, whether or not there is room: for keep-alives and the like.
  virtual void poll(SpoutOutput& /*out*/) {}
  // False on pause and on stop, true when it goes on. A spout starts active, unannounced.
  virtual void set_active(bool /*active*/) {}

  // The position after the last message emitted. It comes back in Context::saved_states().
  virtual std::string save(CheckpointId /*checkpoint*/) { return {}; }
  // That checkpoint is durable and published, and in it every message below `decided` has succeeded or is a dead
  // letter. A crash can swallow this call, and the ack() and fail() calls that come just before it.
  virtual void committed(CheckpointId /*checkpoint*/, MessageNumber /*decided*/) {}
  virtual void ack(Value /*id*/) {}
  // The message is a dead letter. A spout with Role::replaying_spout hears this instead for each failure, at once, and
  // for each uncommitted id after a rollback; and it hears ack() for a message that a bolt rejected.
  virtual void fail(Value /*id*/) {}
  // False while it still has something to tell its system. The topology does not exit before, within message_timeout.
  virtual bool settled() const { return true; }
};

}  // namespace stormlite
