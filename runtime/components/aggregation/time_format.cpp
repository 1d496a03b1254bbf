#include "runtime/components/aggregation/time_format.hpp"

#include <cmath>

#include <fmt/format.h>
#include <re2/re2.h>

#include "runtime/sdk/fields.hpp"

namespace stormlite {
namespace {

constexpr Time one_second = 1'000'000;
constexpr Time year_0 = -62'167'219'200 * one_second;
constexpr Time year_10000 = 253'402'300'800 * one_second;
constexpr cctz::civil_second unix_epoch(1970);

constexpr std::array<std::pair<std::string_view, int64_t>, 4> unix_formats{
    {{"unix", 1'000'000'000}, {"unix_ms", 1'000'000}, {"unix_us", 1'000}, {"unix_ns", 1}}};

// Walks a date. A step that finds something else spoils the whole.
struct DateScanner {
  bool at_digit() const { return !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; }
  bool skip(char sign) {
    const bool found = rest.starts_with(sign);
    rest.remove_prefix(found ? 1 : 0);
    return found;
  }
  void expect(char sign) { good &= skip(sign); }
  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, rest.remove_prefix(1)) value = value * 10 + (rest[0] - '0');
    good &= digits == 0 && value <= most;
    return value;
  }
  int month_name() {
    constexpr std::string_view names = "JanFebMarAprMayJunJulAugSepOctNovDec";
    int month = 0;
    while (month < 12 && !rest.starts_with(names.substr(month * size_t{3}, 3))) ++month;
    rest.remove_prefix(month < 12 ? 3 : 0);
    return month + 1;
  }
  // "10:30" or "10:30:59", in seconds.
  int time_of_day() {
    int seconds = number(2, 23) * 3600;
    expect(':');
    seconds += number(2, 59) * 60;
    return seconds + (skip(':') ? number(2, 60) : 0);
  }
  // "+01", "-0530" or "+05:30", in seconds.
  std::optional<int> zone_offset() {
    const int sign = skip('+') ? 1 : skip('-') ? -1 : 0;
    if (sign == 0) return std::nullopt;
    const int hours = number(2, 23);
    return sign * (hours * 3600 + (skip(':') || at_digit() ? number(2, 59) * 60 : 0));
  }
  // The seconds since 1970, if all of the text has been walked and there is such a day.
  std::optional<int64_t> finish(int year, int month, int day, int seconds) const {
    const auto date = std::chrono::year(year) / month / day;
    if (!good || !rest.empty() || !date.ok()) return std::nullopt;
    return std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count() + seconds;
  }

  std::string_view rest;
  bool good = true;
};

// cctz would take "20" for the year 20, and lacks Python's sign for the fraction of a second.
std::string for_cctz(std::string_view format) {
  std::string pattern;
  for (std::string_view sign; !format.empty(); format.remove_prefix(sign.size())) {
    sign = format.substr(0, format[0] == '%' ? 2 : 1);
    pattern += sign == "%Y" ? "%E4Y" : sign == "%F" ? "%E4Y-%m-%d" : sign == "%f" ? "%E*f" : sign;
  }
  return pattern;
}

}  // namespace

TimeFormat::TimeFormat(const Options& options, std::string option) : option_(std::move(option)) {
  if (options.has("time_zone") && !cctz::load_time_zone(options.text("time_zone"), &zone_.emplace()))
    throw Error(fmt::format(R"("{}" is not a time zone; write one like "Europe/Paris")", options.text("time_zone")));
  plain_below_ = year_10000 / one_second;
  if (!options.has(option_)) return;
  plain_below_ = 0;
  const std::string format = options.text(option_);
  for (const auto& [name, unit_ns] : unix_formats) {
    if (format != name) continue;
    kind_ = Kind::number;
    unit_ns_ = unit_ns;
    if (unit_ns >= 1000) plain_below_ = year_10000 / (unit_ns / 1000);
    return;
  }
  kind_ = format == "iso8601" ? Kind::iso8601 : Kind::pattern;
  pattern_ = for_cctz(format);
  if (kind_ == Kind::pattern && format.find('%') == std::string::npos)
    throw Error(fmt::format(R"("{}" is not a time format; write unix, unix_ms, unix_us, unix_ns, iso8601 or a pattern )"
                            R"(like "%d.%m.%Y %H:%M:%S")",
                            format));
  if (kind_ == Kind::pattern && !RE2::PartialMatch(format, "%(E4?)?[YyFDGscx]"))
    throw Error(fmt::format(R"("{}" has no year, so every time would be in 1970; put one before it in a map, as in )"
                            R"("'2025 ' .. time", and "%Y " before the pattern)",
                            format));
}

bool TimeFormat::is_date_text(std::string_view text) const {
  return kind_ != Kind::number && (kind_ != Kind::any || !parse_number(text));
}

Time TimeFormat::read_any(std::string_view field, Value value) {
  if (value.is(Type::null) || value == Value(""))
    reject_field(field, value, "gives no time; check the field's name, or drop such records with a filter");
  std::optional<Time> time;
  if (is_date(value)) {
    time = kind_ == Kind::pattern ? from_pattern(value.content()) : from_iso8601(value.content());
    if (!time && kind_ == Kind::any) time = from_access_log(value.content());
  } else if (kind_ == Kind::any || kind_ == Kind::number) {
    time = from_number(value.is(Type::text) ? parse_number(value.content()).value_or(Value()) : value);
  }
  if (!time && kind_ == Kind::any && !value.is(Type::text)) reject_field(field, value, "is not a time");
  if (!time && kind_ == Kind::any)
    reject_field(
        field, value,
        fmt::format(R"(is not a Unix, ISO 8601 or access log time; set "{}" to its pattern, like "%d.%m.%Y %H:%M")",
                    option_));
  if (!time) reject_field(field, value, fmt::format("is not a time in the \"{}\"", option_));
  if (*time < year_0 || *time >= year_10000)
    reject_field(field, value,
                 fmt::format(R"(is outside the years 0 to 9999; for milliseconds, set "{}" to "unix_ms")", option_));
  return *time;
}

std::optional<Time> TimeFormat::from_number(Value number) const {
  if (number.is(Type::integer)) {
    if (unit_ns_ == 1) return floor_to(std::max(number.integer(), INT64_MIN + 1000), 1000) / 1000;
    Time time = 0;
    return __builtin_mul_overflow(number.integer(), unit_ns_ / 1000, &time) ? after_all_time : time;
  }
  if (!number.is(Type::real) || std::isnan(number.real())) return std::nullopt;
  const double time = number.real() * (static_cast<double>(unit_ns_) / 1000);
  return std::abs(time) < double{year_10000} ? std::llround(time) : after_all_time;
}

// By hand, because one pass covers all the variants, each of which would need a pattern of its own.
std::optional<Time> TimeFormat::from_iso8601(std::string_view text) const {
  DateScanner scan{text};
  const int year = scan.number(4, 9999);
  scan.expect('-');
  const int month = scan.number(2, 12);
  scan.expect('-');
  const int day = scan.number(2, 31);
  int seconds = 0;
  Time fraction = 0;
  if (scan.skip('T') || scan.skip(' ') || scan.skip('t')) {
    seconds = scan.time_of_day();
    if (scan.skip('.') || scan.skip(','))
      for (Time place = one_second / 10; scan.at_digit(); place /= 10) fraction += place * scan.number(1, 9);
  }
  scan.skip(' ');
  const bool is_local = scan.rest.empty();
  const std::optional<int> offset = scan.zone_offset();
  if (!offset && (scan.rest == "Z" || scan.rest == "z" || scan.rest == "UTC")) scan.rest = {};
  std::optional<int64_t> total = scan.finish(year, month, day, seconds - offset.value_or(0));
  if (!total) return std::nullopt;
  if (is_local && zone_) total = cctz::convert(unix_epoch + *total, *zone_).time_since_epoch().count();
  return *total * one_second + fraction;
}

// "29/Feb/2024:23:30:00 +0100"
std::optional<Time> TimeFormat::from_access_log(std::string_view text) {
  DateScanner scan{text};
  const int day = scan.number(2, 31);
  scan.expect('/');
  const int month = scan.month_name();
  scan.expect('/');
  const int year = scan.number(4, 9999);
  scan.expect(':');
  const int seconds = scan.time_of_day();
  scan.expect(' ');
  const std::optional<int> offset = scan.zone_offset();
  const std::optional<int64_t> total = offset ? scan.finish(year, month, day, seconds - *offset) : std::nullopt;
  return total ? std::optional(*total * one_second) : std::nullopt;
}

std::optional<Time> TimeFormat::from_pattern(std::string_view text) {
  if (text == last_text_) return last_time_;
  last_text_ = text;
  // Wide enough for any year that a pattern can spell.
  cctz::time_point<std::chrono::duration<long double, std::micro>> time;
  if (!cctz::parse(pattern_, last_text_, zone_.value_or(cctz::utc_time_zone()), &time))
    return last_time_ = std::nullopt;
  const long double count = time.time_since_epoch().count();
  return last_time_ = std::abs(count) < year_10000 ? static_cast<Time>(std::floor(count)) : after_all_time;
}

void TimeFormat::add_number(Time time, TupleBuilder& to) const {
  const Time unit = unit_ns_ / 1000;
  if (Time nanoseconds = 0; unit == 0 && !__builtin_mul_overflow(time, 1000, &nanoseconds)) return to.add(nanoseconds);
  if (unit != 0 && time % unit == 0) return to.add(time / unit);
  to.add(static_cast<double>(time) / (static_cast<double>(unit_ns_) / 1000));
}

void TimeFormat::add_date(Time time, TupleBuilder& to) {
  const Time whole = floor_to(time, one_second);
  const cctz::civil_second at = unix_epoch + whole / one_second;
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", at.year(), at.month(), at.day(), at.hour(),
                 at.minute(), at.second());
  if (time != whole) fmt::format_to(fmt::appender(text), ".{:06}", time - whole);
  text.push_back('Z');
  to.add(std::string_view(text.data(), text.size()));
}

}  // namespace stormlite
