#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/end_report.hpp"
#include "cmd/named_run.hpp"

namespace stormlite {
namespace {

Instant deadline_from(const Arguments& arguments) {
  if (!arguments.has("--timeout")) return never;
  const std::string& text = arguments.text("--timeout");
  const bool is_bare_number = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
  try {
    return std::chrono::steady_clock::now() + parse_duration(is_bare_number ? text + "s" : text);
  } catch (const Error& error) {
    throw UsageError(fmt::format("--timeout: {}", error.what()));
  }
}

Exit wait_until_ended(const Arguments& arguments) {
  const RunFolder folder = folder_from(arguments);
  if (const std::optional<Status> last = wait_for_end(folder, deadline_from(arguments))) return report_end(*last);
  print_note(fmt::format("{} has not ended within the timeout", folder.name()));
  return Exit::timed_out;
}

const VerbRegistration registration({
    .name = "wait",
    .group = Verb::Group::look,
    .summary = "Wait until it ends; the exit code says how",
    .example = "wait wordcount --timeout 5m",
    .parameters = name_parameters(
        {{.name = "--timeout", .help = "Give up after this long, with exit code 124", .value = "DURATION"}}),
    .run = wait_until_ended,
});

}  // namespace
}  // namespace stormlite
