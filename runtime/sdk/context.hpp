#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "runtime/sdk/options.hpp"
#include "runtime/sdk/types.hpp"

namespace stormlite {

class StateTableBase;

// Another component of the topology, as far as a component may need to know it.
struct Neighbour {
  std::string name;
  TaskId first_task;
  size_t parallelism;
};

struct Subscription {
  std::string from;
  std::string stream;
  std::string to;
  std::string grouping;  // as the topology file spells it
  std::vector<std::string> fields;
};

// The facts of one task. They do not change while its component lives.
struct TaskInfo {
  std::string topology;
  std::string run_id;  // random; the same from a fresh start through every resume
  std::string component;
  TaskId task;
  size_t index;  // among the component's tasks, from 0
  size_t parallelism;
  Options options;
  std::vector<InputStream> inputs;
  std::vector<Stream> streams;
  std::vector<Neighbour> components;        // all of them, this one included
  std::vector<Subscription> subscriptions;  // all of them
  std::vector<TaskId> sources;              // the spout and committing tasks whose messages reach this task
  std::filesystem::path topology_folder;
  // The component's own, shared by its tasks. It exists, lasts as long as the checkpoint, and starts empty without one.
  std::filesystem::path data_folder;
  Duration message_timeout;
  Duration hang_timeout;
  bool tracked;    // false with "ackers": 0
  int input_fd;    // the standard input of `stormlite run`; -1 after `submit`
  int results_fd;  // the standard output of `stormlite run`; a file in the run's folder after `submit`
};

// A component's handle on its task. It outlives the component. Only waker()'s result may be used from other threads.
// Whatever a component prints goes to `stormlite logs`.
class Context {
 public:
  virtual const TaskInfo& info() const = 0;

  // The time at which this turn of the event loop began. Reading it is free.
  virtual Instant now() const = 0;

  // Each of these asks for one more turn, in which poll() is called. They do not repeat. Turns also come for other
  // reasons, so poll() finds out for itself what is due.
  virtual void wake_at(Instant time) = 0;
  virtual void wake_when_readable(int fd) = 0;
  virtual void wake_when_writable(int fd) = 0;
  virtual std::function<void()> waker() = 0;
  // Call this before closing a descriptor that was ever waited for.
  virtual void forget(int fd) = 0;

  // Within a long call: it is alive, and neither its message nor its worker is to be timed out yet.
  virtual void extend_timeout() = 0;

  // What save() returned in each of the component's tasks at the last checkpoint; empty on a fresh start. There are
  // as many as there were tasks then, which differs from the parallelism only if the component is `rescalable`.
  // Valid only during construction.
  virtual std::span<const std::string> saved_states() const = 0;
  // Called by a StateTable's constructor.
  virtual void attach(StateTableBase& table) = 0;

  // The state has changed other than by a message; `soon` if something visible waits for the commit.
  virtual void request_checkpoint(bool soon) = 0;

  // A line in `stormlite events`, such as ("gap", "app.log lost 120 bytes to truncation").
  virtual void report(std::string_view kind, std::string_view text) = 0;
  // What `status` gives as the reason that this task holds things up. Empty once it no longer does.
  virtual void set_obstacle(std::string_view text) = 0;
  // A figure for `status`. Up to 4 a task. "done" and "total" make a progress bar, and "lag" is a source's backlog.
  virtual void set_gauge(std::string_view name, int64_t value) = 0;

  // Ends the topology as `stormlite stop --now` would, as when the reader of its output has gone.
  virtual void stop_topology(std::string_view why) = 0;

 protected:
  ~Context() = default;
};

// What spouts and bolts have in common. A component is made in its worker, and called on that worker's one thread.
// An exception from its constructor fails `submit` with that message. It is destroyed when the topology ends in order,
// and not when its worker is killed.
class Component {
 public:
  virtual ~Component() = default;
};

}  // namespace stormlite
