#pragma once

#include "runtime/sdk/output.hpp"
#include "runtime/storm/host/assignment.hpp"
#include "runtime/storm/host/parent.hpp"
#include "runtime/task/core/component_checks.hpp"
#include "runtime/task/protocol/tuples.hpp"
#include "runtime/worker/wakeups.hpp"

namespace stormlite::storm {

// The Context of a hosted component, and what hosting a spout and a bolt have in common.
class HostContext final : public Context {
 public:
  HostContext(const Assignment& assignment, Parent& parent) : assignment_(assignment), parent_(parent) {}
  virtual ~HostContext() = default;

  const Assignment& assignment() const { return assignment_; }
  Parent& parent() { return parent_; }

  // Makes the component, and then answers the handshake: Storm waits for that without a limit.
  template <class Kind>
  std::unique_ptr<Kind> create() {
    return as_kind<Kind>(start());
  }

  // Begins a turn, after waiting for a wake-up, for `latest`, or, if `for_requests`, for the parent.
  void wait(Instant latest, bool for_requests);
  // Ends a turn.
  void flush();

  // Throws Error at what would end Storm's whole worker.
  void check(const Emission& emission) const;
  // `tracking` is the members that tie it to its tree, each followed by a comma.
  void emit(const Emission& emission, std::string_view tracking);
  // Storm has no dead letters, so the log gets it, or the stream for them if there is one.
  void dead_letter(std::string_view error, std::string_view record_json, std::string_view tracking);

  const TaskInfo& info() const override { return assignment_.info; }
  Instant now() const override { return now_; }
  void wake_at(Instant time) override { wake_at_ = std::min(wake_at_, time); }
  void wake_when_readable(int fd) override { wakeups_.watch(fd, false); }
  void wake_when_writable(int fd) override { wakeups_.watch(fd, true); }
  std::function<void()> waker() override { return wakeups_.waker(); }
  void forget(int fd) override { wakeups_.forget(fd); }
  void extend_timeout() override;
  std::span<const std::string> saved_states() const override { return {}; }
  void attach(StateTableBase& /*table*/) override { throw Error("a state table needs checkpoints"); }
  void request_checkpoint(bool /*soon*/) override {}
  void report(std::string_view kind, std::string_view text) override;
  void set_obstacle(std::string_view text) override;
  // Storm ends the worker at a metric that its Java side has not registered.
  void set_gauge(std::string_view /*name*/, int64_t /*value*/) override {}
  void stop_topology(std::string_view why) override;

 private:
  std::unique_ptr<Component> start();
  void send_emit(std::string_view stream, const Emission& emission, std::string_view tracking);

  const Assignment& assignment_;
  Parent& parent_;
  Wakeups wakeups_;
  Instant now_ = std::chrono::steady_clock::now();
  Instant wake_at_ = never;
  Instant last_word_ = never;  // until the handshake is answered
  std::string obstacle_;
  std::vector<std::string> early_reports_;
};

// What does not depend on how tuples are tracked. `Interface` is BoltOutput or SpoutOutput.
template <class Interface>
class HostOutput : public Interface {
 public:
  void emit_values(StreamId stream, std::span<const Value> values) final {
    emit_tuple(stream, encode(encoded_, values));
  }
  void emit_tuple(StreamId stream, TupleView tuple) final { this->emit_as({tuple, stream}); }

 protected:
  ~HostOutput() = default;

 private:
  TupleBuilder encoded_;
};

}  // namespace stormlite::storm
