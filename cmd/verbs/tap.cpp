#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"
#include "cmd/stream_view.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

constexpr int usual_tap_rate = 10;

Exit tap(const Arguments& arguments) {
  const std::string request = fmt::format(R"({{"command": "tap", "component": {}, "rate": {}}})",
                                          to_json(arguments.text("COMPONENT")), rate_from(arguments, usual_tap_rate));
  follow_stream(folder_from(arguments), request, arguments, [&](std::string_view line) {
    // The tuple is the last member, and no name before it can hold an unescaped quote.
    constexpr std::string_view before_tuple = R"(,"tuple":)";
    const size_t start = line.find(before_tuple) + before_tuple.size();
    print_result(arguments.has("--origin") ? line : line.substr(start, line.size() - start - 1));
  });
  return Exit::success;
}

const VerbRegistration registration({
    .name = "tap",
    .group = Verb::Group::look,
    .summary = "Print a sample of what a component emits, as JSON Lines",
    .example = "tap wordcount words --count 5",
    .parameters = name_parameters(
        stream_parameters("tuples", usual_tap_rate,
                          {{.name = "COMPONENT", .help = "A spout or a bolt", .count = Parameter::Count::required},
                           {.name = "--origin", .help = "Wrap each tuple with its task and stream"}})),
    .run = tap,
});

}  // namespace
}  // namespace stormlite
