// Memory that the supervisor shares with its workers. It holds what must be readable while a worker is busy, stuck or
// dead: counters, signs of life, and what the worker was doing. No tuple passes through it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "runtime/acking/failure.hpp"
#include "runtime/acking/ids.hpp"
#include "runtime/topology/layout.hpp"

namespace stormlite {

// `scripts/bench counters` builds without each of these, to measure what it costs.
#ifndef STORMLITE_COUNTERS
#define STORMLITE_COUNTERS true
#endif
#ifndef STORMLITE_TRACING
#define STORMLITE_TRACING true
#endif
inline constexpr bool has_counters = STORMLITE_COUNTERS;
inline constexpr bool has_tracing = STORMLITE_TRACING;

// One process writes it at a time, so adding needs no locked instruction.
template <class T>
class Cell {
 public:
  T operator*() const { return value_.load(std::memory_order_acquire); }
  void set(T value) { value_.store(value, std::memory_order_release); }
  void add(T amount) { set(value_.load(std::memory_order_relaxed) + amount); }

 private:
  static_assert(std::atomic<T>::is_always_lock_free);
  std::atomic<T> value_{};
};

// A figure for `status`. Giving up and blame also read `executed`, so a build without counters is only for measuring.
template <class T>
struct Counter : Cell<T> {
  void set(T value) {
    if (has_counters) Cell<T>::set(value);
  }
  void add(T amount) {
    if (has_counters) Cell<T>::add(amount);
  }
};

// For display only: a reader may see it half written.
template <size_t Capacity>
class TextCell {
 public:
  std::string operator*() const { return {text_.data(), std::min(*size_, Capacity)}; }
  void set(std::string_view text) { size_.set(text.copy(text_.data(), Capacity)); }

 private:
  Cell<size_t> size_;
  std::array<char, Capacity> text_{};
};

// Counts durations in buckets about 9% wide.
class Histogram {
 public:
  static constexpr size_t buckets = 8 * 42;
  using Counts = std::array<uint64_t, buckets>;

  void add(Duration duration, uint64_t count) {
    const auto nanoseconds = static_cast<uint64_t>(std::clamp(duration.count(), int64_t{8}, int64_t{1} << 42));
    const auto shift = std::bit_width(nanoseconds) - 4;
    counts_[8 * shift + (nanoseconds >> shift)].add(count);
  }
  uint64_t count(size_t bucket) const { return *counts_[bucket]; }
  static Duration middle(size_t bucket) { return Duration((int64_t(2 * (bucket % 8) + 17) << (bucket / 8 - 1)) / 2); }

 private:
  std::array<Counter<uint64_t>, buckets> counts_;
};

// Why a source is not taking in more.
enum class Holdup : uint8_t {
  none,
  input,
  rate,
  receiver,
  max_pending,
  stuck_message,
  staging,
  ahead,
  outage,
  isolation
};

struct SourceBoard {
  // These go back to the checkpoint at a rollback.
  Cell<uint64_t> emitted, acked, dead, pending;
  // These only rise.
  Cell<uint64_t> failed, timed_out, replayed;

  Cell<uint64_t> first_undecided, next_number;
  Cell<Serial> next_serial;
  Cell<Serial> abandoned_below;  // tasks drop the tuples of these attempts unread

  // What is in flight: how many, and between which numbers. The fingerprint is 0 but in a trial of one message.
  Cell<uint64_t> flying, flying_from, flying_until, solo_fingerprint;
  Cell<RootId> solo_root;
  Cell<Instant> wants_trial_since;  // the clock's epoch if it does not; other sources give way
  Cell<Instant> hopeless_since;     // likewise; see Isolation::is_hopeless
  Cell<uint32_t> outages_over;
  Cell<bool> awaits_quiet;    // it launches nothing until what is in flight is back, so bolts should not sit on that
  Cell<Serial> launch_limit;  // the supervisor's; 0 for none
  Cell<Holdup> holdup;
  TextCell<400> last_failure;
  Cell<bool> has_traced_message;
  std::array<Cell<RootId>, 1024> traced;  // by serial, modulo their number
};

// A task's last success, for telling a bad record from an outage. Acks of the message under suspicion do not count.
class Successes {
 public:
  // False if the last success was of the same attempt.
  bool note(RootId root, Instant time) {
    const bool is_another = root != *root_;
    if (is_another) {
      earlier_.set(*last_);
      root_.set(root);
    }
    last_.set(time);
    return is_another;
  }
  Instant last_other_than(RootId root) const { return root == *root_ ? *earlier_ : *last_; }
  void retract(RootId root) {
    last_.set(last_other_than(root));
    root_.set(RootId::untracked);
  }

 private:
  Cell<RootId> root_;
  Cell<Instant> last_, earlier_;
};

struct Gauge {
  TextCell<24> name;
  Cell<int64_t> value;
};

struct alignas(64) TaskBoard {
  Counter<uint64_t> executed, emitted, failed, queued_bytes;
  Successes successes;
  Counter<Duration> busy;
  Cell<Instant> occupied_at;  // when it last had tuples queued, running or held
  Cell<uint64_t> held;
  Cell<TaskId> blocked_by;

  // Committing bolts.
  Cell<bool> applying;
  Cell<uint64_t> applying_fingerprint;    // 0 unless the cause of a crash is being sought
  Cell<CheckpointId> oldest_unpublished;  // 0 for none
  Cell<bool> unsettled;
  Cell<bool> crowded;                // too much is staged: its sources take in nothing new
  alignas(64) Cell<TaskId> awaited;  // see outrunning.hpp; every spout reads it, so it keeps away from the counters

  TextCell<400> last_error, obstacle;
  std::array<Gauge, 4> gauges;
  Histogram latency;  // a spout's from emit to ack; a bolt's from a tuple's arrival until it is through with it
  SourceBoard source;

  // Clears what other tasks could act on before this one has started.
  void clear_for_new_epoch() {
    blocked_by.set({});
    applying.set(false);
    applying_fingerprint.set(0);
    crowded.set(false);
    awaited.set({});
    obstacle.set({});
    source.next_serial.set(0);
    source.abandoned_below.set(0);
    source.flying.set(0);
    source.solo_fingerprint.set(0);
    source.wants_trial_since.set({});
    source.has_traced_message.set(false);
    for (Cell<RootId>& root : source.traced)
      if (*root != RootId::untracked) root.set(RootId::untracked);
  }
};

struct alignas(64) WorkerBoard {
  Cell<Instant> alive_at;
  Cell<TaskId> running;
  Cell<uint32_t> incarnation;  // the supervisor raises it at each death
};

class Board {
 public:
  TaskBoard& operator[](TaskId task) { return tasks_.at(number_of(task) - 1); }
  WorkerBoard& operator[](WorkerId worker) { return workers_.at(number_of(worker)); }

  // The supervisor raises it many times a second. A task that sees it change returns to the event loop after the
  // tuple in hand, so a slow bolt stays responsive and a fast one reads no clock.
  alignas(64) Cell<uint32_t> pulse;
  Cell<uint32_t> deaths;
  Cell<bool> tracing;

 private:
  std::array<WorkerBoard, max_tasks> workers_;
  std::array<TaskBoard, max_tasks> tasks_;
};

}  // namespace stormlite
