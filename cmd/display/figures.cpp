#include "cmd/display/figures.hpp"

#include <array>
#include <cmath>
#include <ctime>

#include <fmt/core.h>

namespace stormlite {

std::string grouped(int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > (number < 0 ? 1 : 0); at -= 3) digits.insert(at, 1, ',');
  return digits;
}

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(static_cast<int64_t>(number)), noun, number == 1 ? "" : "s");
}

std::string compact(double number) {
  if (number < 9.95) return fmt::format("{:g}", std::round(number * 10) / 10);
  if (number < 999.5) return fmt::format("{:.0f}", number);
  for (const char prefix : {'k', 'M', 'G', 'T'}) {
    number /= 1000;
    if (number < 999.5) return fmt::format("{:.3g}{}", number, prefix);
  }
  return fmt::format("{:.0f}T", number);
}

std::string byte_size(uint64_t bytes) { return compact(static_cast<double>(bytes)) + "B"; }

std::string time_span(double seconds) {
  if (seconds < 0.9995e-3) return compact(seconds * 1e6) + "us";
  if (seconds < 0.9995) return compact(seconds * 1e3) + "ms";
  if (seconds < 59.5) return compact(seconds) + "s";
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d{:02}h", whole / 86400, whole / 3600 % 24);
}

std::string clock_time(double unix_seconds) {
  const auto milliseconds = static_cast<int64_t>(unix_seconds * 1000);
  const std::time_t then = milliseconds / 1000;
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::tm today{};
  localtime_r(&then, &local);
  localtime_r(&now, &today);
  std::array<char, 32> text{};
  const bool is_today = local.tm_yday == today.tm_yday && local.tm_year == today.tm_year;
  std::strftime(text.data(), text.size(), is_today ? "%T" : "%F %T", &local);
  return fmt::format("{}.{:03}", text.data(), milliseconds % 1000);
}

}  // namespace stormlite
