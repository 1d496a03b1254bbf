// A line with the format, and then a time.
#include "runtime/components/aggregation/time_format.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

void read_time(std::string_view input) {
  const std::string_view pattern = input.substr(0, input.find('\n'));
  Options options;
  if (!pattern.empty()) options.set("time_format", pattern);
  const Time time = TimeFormat(options).read("time", input.substr(std::min(input.size(), pattern.size() + 1)));
  TupleBuilder date;
  TimeFormat::add_date(time, date);
  invariant(surely([&] { return TimeFormat(Options()).read("time", date.view()[0]); }) == time);
}

Inputs time_seeds() {
  return {"\n2025-03-03T09:00:02.25+01:00", "\n03/Mar/2025:09:00:02 +0000", "unix_ms\n1740992400123.5",
          "%d.%m.%Y %H:%M:%E*S\n03.03.2025 09:00:02.5"};
}

const Fuzzed registration({.name = "time", .run = read_time, .seeds = time_seeds});

}  // namespace
}  // namespace stormlite::fuzz
