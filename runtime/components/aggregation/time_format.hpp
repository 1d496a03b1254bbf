#pragma once

#include <cctz/time_zone.h>

#include "runtime/sdk/options.hpp"
#include "runtime/tuple/builder.hpp"

namespace stormlite {

// Microseconds since 1970, within the years 0 to 9999; in a window by count, a record's position.
using Time = int64_t;
// Far enough inside the 64 bits that durations can be added to them.
inline constexpr Time before_all_time = INT64_MIN / 2;
inline constexpr Time after_all_time = INT64_MAX / 2;

constexpr Time microseconds_in(Duration duration) { return duration / std::chrono::microseconds(1); }

// The remainder is never negative, so that times before 1970 round down too.
constexpr Time floor_to(Time time, Time step) {
  const Time rest = time % step;
  return time - (rest < 0 ? rest + step : rest);
}

// Reads times by the options "time_format" and "time_zone".
class TimeFormat {
 public:
  // Throws Error on an unknown format or zone.
  explicit TimeFormat(const Options& options, std::string option = "time_format");

  // Throws Reject.
  Time read(std::string_view field, Value value) {
    const bool is_plain = value.is(Type::integer) && value.bits() < plain_below_;
    return is_plain ? value.integer() * (unit_ns_ / 1000) : read_any(field, value);
  }
  // Whether read() takes this for a date, and not for a number.
  bool is_date(Value value) const { return value.is(Type::text) && is_date_text(value.content()); }

  void add_number(Time time, TupleBuilder& to) const;
  // ISO 8601, in UTC.
  static void add_date(Time time, TupleBuilder& to);

 private:
  enum class Kind : uint8_t { any, number, iso8601, pattern };

  bool is_date_text(std::string_view text) const;
  Time read_any(std::string_view field, Value value);
  std::optional<Time> from_number(Value number) const;
  std::optional<Time> from_iso8601(std::string_view text) const;
  static std::optional<Time> from_access_log(std::string_view text);
  std::optional<Time> from_pattern(std::string_view text);

  std::string option_;
  Kind kind_ = Kind::any;
  int64_t unit_ns_ = 1'000'000'000;  // of a number
  uint64_t plain_below_ = 0;         // integers from 0 to here need only multiplying
  std::string pattern_;
  std::optional<cctz::time_zone> zone_;  // none: UTC
  // A log repeats each second many times, and patterns are slow.
  std::string last_text_;
  std::optional<Time> last_time_;
};

}  // namespace stormlite
