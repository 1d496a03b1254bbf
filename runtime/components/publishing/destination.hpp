// What a sink that publishes after the commit has to provide: a Destination, which sends one batch and waits for the
// answer. publishing_sink() does the rest. It runs the destination on a thread of its own, so calls may block.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "runtime/sdk/committing_bolt.hpp"

namespace stormlite {

// Names a batch within its run and component. The same id always has the same rows, also after a restart. The batches
// of one writer are published one at a time, in the order of (checkpoint, part).
struct BatchId {
  size_t writer = 0;  // the index of the task that spooled it
  CheckpointId checkpoint{};
  size_t part = 0;

  friend auto operator<=>(const BatchId&, const BatchId&) = default;
};

struct Row {
  size_t stream;  // a position in TaskInfo::inputs
  TupleView values;
  Place place;
};

// Committed tuples, at least one, in the order in which they were applied.
class Batch {
 public:
  virtual BatchId id() const = 0;
  // What its writer spooled just before it in this run, if anything.
  virtual std::optional<BatchId> previous() const = 0;
  virtual std::span<const Row> rows() const = 0;

  // Makes a dead letter of one row, provided that this call of publish() returns.
  virtual void reject(const Row& row, std::string_view error) = 0;

  // For a destination that takes each batch exactly once. It keeps the rejections just before it commits, and recalls
  // them when it finds that it has the batch already, so that no crash between the two loses a dead letter.
  virtual void keep_rejections() = 0;
  virtual void recall_rejections() = 0;

 protected:
  ~Batch() = default;
};

// The server is down or busy. The same batch comes again after a back-off of at least `retry_after`; meanwhile the
// sink takes no input, and `status` shows this text, which must hold no secret.
class Unavailable : public Error {
 public:
  explicit Unavailable(const std::string& why, Duration delay = {}) : Error(why), retry_after(delay) {}
  Duration retry_after;
};

// Nobody reads the output any more. The topology stops.
class ReaderGone : public Error {
 public:
  using Error::Error;
};

// Made on the worker's thread, where an exception fails `submit`. It copies what it needs from the Context, and keeps
// no reference to it: a publish() that is stuck when the topology ends outlives the task.
class Destination {
 public:
  struct Traits {
    // As in "waiting for the PostgreSQL server", which is an obstacle after seconds of silence. Empty: it never is.
    std::string name;
    // A batch is closed once it reaches either. A kill can repeat one batch.
    size_t batch_bytes = size_t{1} << 20;
    size_t batch_rows = SIZE_MAX;
  };

  virtual ~Destination() = default;
  virtual Traits traits() const = 0;

  // CommittingBolt::check(), if Shape::checks_input. It runs on the worker's thread, at the same time as publish().
  virtual void check(const Input& /*input*/) const {}

  // Returns once the other side has every row that was not rejected. Throws Unavailable or ReaderGone; any other
  // exception ends the topology as failed, with the batch kept for when it resumes.
  virtual void publish(Batch& batch) = 0;

  // Something to say once in `stormlite events`, or nothing. Asked after each publish().
  virtual std::string take_notice() { return {}; }

  // Within a long publish(): the other side has answered, so it is slow rather than gone.
  void note_progress() { progressed_ = true; }
  bool take_progress() { return progressed_.exchange(false); }

 private:
  std::atomic<bool> progressed_ = false;
};

// The CommittingBolt that feeds `destination`. It can resume with another parallelism.
std::unique_ptr<Component> publishing_sink(Context& context, std::unique_ptr<Destination> destination);

// For ComponentType::create.
template <class Concrete>
std::unique_ptr<Component> publish_to(Context& context) {
  return publishing_sink(context, std::make_unique<Concrete>(context.info()));
}

}  // namespace stormlite
