#pragma once

#include "runtime/sdk/bolt.hpp"
#include "runtime/sdk/spout.hpp"
#include "runtime/tuple/builder.hpp"

namespace stormlite {

// A part of the input whose messages are applied in their own order.
struct Origin {
  TaskId source{};  // one of TaskInfo::sources; 0 for a tuple of no message
  uint32_t partition = 0;

  friend auto operator<=>(const Origin&, const Origin&) = default;
};

// Where a message came from: "orders.csv:" and 12. The prefix is empty if its source does not say.
struct Place {
  std::string_view prefix;
  uint64_t position = 0;

  std::string text() const { return prefix.empty() ? "" : std::string(prefix) + std::to_string(position); }
};

// Each emit starts a message of its own, which the runtime replays and checkpoints until it is decided.
class CommitOutput : public Output {
 public:
  // Makes a dead letter of a tuple that this bolt was given, now or earlier, as when a database refuses a row.
  virtual void dead_letter(size_t input_stream, TupleView values, std::string_view error, Place place = {}) = 0;
  // That of the tuple in apply(), and valid during that call.
  virtual Place place() const = 0;
  // Back-pressure. While false, apply() is called only as far as a checkpoint needs.
  virtual void set_accepting(bool accepting) = 0;

 protected:
  ~CommitOutput() = default;
};

// A bolt with state, or a sink. It is given exactly one attempt at each message, in each source task's order, and its
// StateTables and save() go back to the last checkpoint whenever it is made again.
class CommittingBolt : public Component {
 public:
  // Called as each tuple arrives, if Shape::checks_input, perhaps for attempts that will not count. It changes
  // nothing. Throwing Reject here makes the whole message a dead letter, of which no bolt applies any part.
  virtual void check(const Input& /*input*/) {}

  // Throwing Reject, before changing or emitting anything, makes this one tuple a dead letter. Any other exception
  // is a rollback, and after max_attempts of them the tuple is skipped as a dead letter.
  virtual void apply(const Input& input, Origin origin, CommitOutput& out) = 0;
  // For a bolt that gathers tuples in apply(): complete them all before returning. Called after each run of apply()
  // calls, before any other method, and after every tuple while the cause of a crash is being sought.
  virtual void flush(CommitOutput& /*out*/) {}

  // In order with the origin's tuples. Partition 0 of each source is active to begin with, also after a rollback.
  // A source's end is reported for each partition of it that was mentioned; a stop is not an end.
  virtual void on_flow(Origin /*origin*/, Flow /*flow*/, CommitOutput& /*out*/) {}
  // Called on every turn.
  virtual void poll(CommitOutput& /*out*/) {}
  // Called every Shape::tick.
  virtual void tick(CommitOutput& /*out*/) {}
  // The input has ended. Called whenever there is room until it returns true. Checkpoints fall between the calls, so
  // the state must show what has been emitted. Retried dead letters can bring more input, and another finish.
  virtual bool finish(CommitOutput& /*out*/) { return true; }

  // For `stormlite state`: adds names and values that show what it holds for this key, and returns whether there is
  // any. Without an answer, the entries of its StateTables are shown as they are stored.
  virtual std::optional<bool> show_state(TupleView /*key*/, TupleBuilder& /*members*/) { return std::nullopt; }

  // Makes what the bolt has written durable, and returns its state outside StateTables, for Context::saved_states().
  virtual std::string save(CheckpointId /*checkpoint*/) { return {}; }
  // That checkpoint is durable, so its output may be published. A crash can swallow this call: on construction, all
  // that the saved state names is committed. With "ackers": 0 it follows each save() at once.
  virtual void committed(CheckpointId /*checkpoint*/) {}
  // The oldest checkpoint that it has saved output for and not yet published. Spouts do not hear committed() for it.
  virtual std::optional<CheckpointId> oldest_unpublished() const { return std::nullopt; }
  // False while committed output is unpublished. The topology does not finish before.
  virtual bool settled() const { return true; }
  // One of TaskInfo::sources, if it holds too much for want of that one's tuples. The other spouts then wait.
  virtual TaskId awaited() const { return {}; }
};

}  // namespace stormlite
