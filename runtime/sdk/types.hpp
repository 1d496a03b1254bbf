#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/tuple/error.hpp"

namespace stormlite {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::steady_clock::time_point;
inline constexpr Instant never = Instant::max();

// Tasks are numbered from 1 through the whole topology, as in Storm. A component's tasks are consecutive.
enum class TaskId : uint16_t {};
// A position among the streams that a component declares.
enum class StreamId : uint16_t { first = 0 };
// Counts upwards from 1 through all the starts and rollbacks of a run.
enum class CheckpointId : uint64_t {};

// The position that a strong id stands for.
template <class Id>
constexpr auto number_of(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

struct Stream {
  std::string name;
  std::vector<std::string> fields;

  // Throws Error, listing the fields that there are, if this one is missing.
  size_t position_of(std::string_view field) const;
  std::vector<size_t> positions_of(const std::vector<std::string>& names) const;
};
inline constexpr std::string_view default_stream = "default";

// One of a bolt's inputs: a stream of another component.
struct InputStream : Stream {
  std::string component;
};

// Any exception from execute() or check() fails the tuple. These say more.

// The record itself is bad: it goes to the dead letters at once.
class Reject : public Error {
 public:
  using Error::Error;
};

// Replay the message after a while, at the cost of no attempt.
class RetryLater : public Error {
 public:
  RetryLater(Duration delay, const std::string& why) : Error(why), after(delay) {}
  Duration after;
};

// Nothing can go on, a disk being full, say. The topology ends as failed, and can be resumed.
class Fatal : public Error {
 public:
  using Error::Error;
};

// Ends the worker, to be started again, as when a subprocess has died. Any exception that is not about one tuple does
// the same. It counts as a crash against the message being tried unless the component has failed that one already.
class Restart : public Error {
 public:
  explicit Restart(const std::string& why, bool already_failed_its_tuple = false)
      : Error(why), blameless(already_failed_its_tuple) {}
  bool blameless;
};

// "250ms", "30s", "1m30s", "2h", "7d". Throws Error on anything else.
Duration parse_duration(std::string_view text);
std::string format_duration(Duration duration);

}  // namespace stormlite
