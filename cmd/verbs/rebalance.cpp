#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cmd/display/figures.hpp"
#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

Exit rebalance(const Arguments& arguments) {
  const RunFolder folder = folder_from(arguments);
  std::vector<std::string> changes = arguments.texts("COMPONENT=TASKS");
  std::ranges::copy(arguments.texts("--executor"), std::back_inserter(changes));
  if (changes.empty()) throw UsageError("say what to change, like counts=4");
  std::vector<std::string> members;
  for (const std::string& change : changes) {
    const size_t equals = change.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("\"{}\" is not like counts=4", change));
    members.push_back(fmt::format("{}: {}", to_json(change.substr(0, equals)),
                                  positive_number("a number of tasks", change.substr(equals + 1))));
  }
  Exchange exchange(folder,
                    fmt::format(R"({{"command": "rebalance", "parallelism": {{{}}}}})", fmt::join(members, ", ")));
  const std::optional<std::string> answer = exchange.next_line();
  if (!answer) throw Error(folder.name() + " ended before it was rebalanced");
  print_note(fmt::format("{} now runs {} on {}. Its file is unchanged.", folder.name(), fmt::join(changes, " "),
                         counted(Status::parse(*answer).workers.size(), "worker")));
  return Exit::success;
}

const VerbRegistration registration({
    .name = "rebalance",
    .group = Verb::Group::control,
    .summary = "Change parallelism while it runs; state moves, and results stay exact",
    .example = "rebalance wordcount counts=5",
    .parameters = name_parameters({{.name = "COMPONENT=TASKS",
                                    .help = "A component and its new number of tasks",
                                    .count = Parameter::Count::repeated},
                                   {.name = "--executor",
                                    .help = "The same, as Storm spells it",
                                    .value = "COMPONENT=TASKS",
                                    .count = Parameter::Count::repeated,
                                    .letter = 'e'}}),
    .run = rebalance,
});

}  // namespace
}  // namespace stormlite
