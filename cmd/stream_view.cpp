#include "cmd/stream_view.hpp"

#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"
#include "runtime/run/client.hpp"

namespace stormlite {

std::vector<Parameter> stream_parameters(const std::string& things, int usual_rate,
                                         const std::vector<Parameter>& more) {
  std::vector<Parameter> parameters = more;
  parameters.push_back({.name = "--rate",
                        .help = fmt::format("At most this many {} a second (default {})", things, usual_rate),
                        .value = "N"});
  parameters.push_back({.name = "--count", .help = "End after this many " + things, .value = "N", .letter = 'n'});
  return parameters;
}

int64_t rate_from(const Arguments& arguments, int usual_rate) {
  return arguments.has("--rate") ? positive_number("--rate", arguments.text("--rate")) : usual_rate;
}

void follow_stream(const RunFolder& folder, std::string_view request, const Arguments& arguments,
                   const std::function<void(const std::string& line)>& show) {
  int64_t left = arguments.has("--count") ? positive_number("--count", arguments.text("--count")) : INT64_MAX;
  Exchange exchange(folder, request);
  exchange.next_line();  // that it is accepted
  while (left > 0) {
    const std::optional<std::string> line = exchange.next_line();
    if (!line) {
      require_orderly_end(folder);
      return print_note(folder.name() + " has ended");
    }
    if (line->starts_with(R"({"dropped":)")) {
      print_note("(some were left out, as they came faster than they were read)");
      continue;
    }
    show(*line);
    flush_results();
    --left;
  }
}

}  // namespace stormlite
