#pragma once

#include "runtime/sdk/context.hpp"
#include "runtime/sdk/output.hpp"

namespace stormlite {

// A tuple as a bolt receives it. Its bytes are valid only during the call.
struct Input {
  TupleView values;
  size_t stream = 0;  // a position in TaskInfo::inputs
  TaskId sender{};
};

// Names a tuple that a bolt has kept to ack or fail later. Never 0, and never reused within a worker's life.
enum class Held : uint64_t {};

// During execute(), emits are anchored to the input. At other times they are unanchored, and so untracked.
class BoltOutput : public Output {
 public:
  // Keeps the input of execute() from being acked on return. It times out if held for message_timeout.
  virtual Held hold() = 0;

  // Using a tuple that was acked or failed already is reported as the bolt's mistake, and otherwise ignored.
  // Using one that has timed out is only ignored.
  virtual void emit_anchored(std::span<const Held> anchors, const Emission& emission) = 0;
  virtual void ack(Held tuple) = 0;
  virtual void fail(Held tuple, std::string_view error) = 0;
  virtual void reject(Held tuple, std::string_view error) = 0;
  virtual void retry_later(Held tuple, Duration after, std::string_view why) = 0;
  // Starts the tuple's timeout again.
  virtual void extend(Held tuple) = 0;

  // While false, no tuples arrive; they wait without timing out. Ticks and polls go on.
  virtual void set_accepting(bool accepting) = 0;

 protected:
  ~BoltOutput() = default;
};

// A plain bolt, with Storm's semantics: it runs at least once for each tuple, and its memory dies with its worker.
class Bolt : public Component {
 public:
  // Returning acks the input, and throwing fails it, unless it was held.
  virtual void execute(const Input& input, BoltOutput& out) = 0;
  // Called on every turn, after that turn's tuples: the place to send a batch and to collect answers.
  virtual void poll(BoltOutput& /*out*/) {}
  // Called every Shape::tick.
  virtual void tick(BoltOutput& /*out*/) {}
  // The input has ended, which a stop is not. Called on each turn until it returns true.
  virtual bool finish(BoltOutput& /*out*/) { return true; }
};

}  // namespace stormlite
