#include "runtime/sdk/types.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace stormlite {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Duration length;
};
constexpr std::array<Unit, 6> units{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}}};
constexpr Duration longest_duration = 24h * 365 * 50;

}  // namespace

size_t Stream::position_of(std::string_view field) const {
  const auto found = std::ranges::find(fields, field);
  if (found == fields.end())
    throw Error(fmt::format("there is no field \"{}\"; the fields are: {}", field, fmt::join(fields, ", ")));
  return found - fields.begin();
}

std::vector<size_t> Stream::positions_of(const std::vector<std::string>& names) const {
  std::vector<size_t> positions;
  positions.reserve(names.size());
  for (const std::string& field : names) positions.push_back(position_of(field));
  return positions;
}

Duration parse_duration(std::string_view text) {
  const auto refuse = [&] {
    return Error(
        fmt::format(R"("{}" is not a duration; write a number and a unit (us, ms, s, m, h, d), like "30s")", text));
  };
  double nanoseconds = 0;
  const char* at = text.begin();
  do {
    double amount = 0;
    const auto [unit_start, error] = std::from_chars(at, text.end(), amount, std::chars_format::fixed);
    if (error != std::errc() || !(amount >= 0)) throw refuse();
    at = std::find_if(unit_start, text.end(), [](char c) { return c >= '0' && c <= '9'; });
    const auto* unit = std::ranges::find(units, std::string_view(unit_start, at), &Unit::name);
    if (unit == units.end()) throw refuse();
    nanoseconds += amount * static_cast<double>(unit->length.count());
  } while (at != text.end());
  if (nanoseconds > static_cast<double>(longest_duration.count()))
    throw Error(fmt::format("\"{}\" is longer than the limit of 50 years", text));
  return Duration(std::llround(nanoseconds));
}

std::string format_duration(Duration duration) {
  // Up to two of a unit reads better in the next smaller one: 90s, not 1.5m.
  const auto* unit = std::find_if(units.begin(), units.end() - 1, [&](const Unit& candidate) {
    return duration >= 2 * candidate.length || duration == candidate.length ||
           (duration > candidate.length && candidate.length <= 1s);
  });
  const double count = std::chrono::duration<double>(duration) / unit->length;
  return count < 100 ? fmt::format("{:.3g}{}", count, unit->name) : fmt::format("{:.0f}{}", count, unit->name);
}

}  // namespace stormlite
