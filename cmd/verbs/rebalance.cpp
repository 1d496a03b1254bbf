#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cmd/display/figures.hpp"
#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

using TaskCounts = std::map<std::string, uint64_t>;

TaskCounts wishes_from(const Arguments& arguments) {
  std::vector<std::string> words = arguments.texts("COMPONENT=TASKS");
  std::ranges::copy(arguments.texts("--executor"), std::back_inserter(words));
  if (words.empty()) throw UsageError("say what to change, like counts=4");
  TaskCounts wishes;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("\"{}\" is not like counts=4", word));
    const std::string component = word.substr(0, equals);
    if (!wishes.emplace(component, positive_number("a number of tasks", word.substr(equals + 1))).second)
      throw UsageError(component + " is given more than once");
  }
  return wishes;
}

Status carry_out(const RunFolder& folder, const TaskCounts& wishes) {
  constexpr std::chrono::seconds patience(1);
  std::vector<std::string> members;
  for (const auto& [component, tasks] : wishes) members.push_back(fmt::format("{}: {}", to_json(component), tasks));
  Exchange exchange(folder,
                    fmt::format(R"({{"command": "rebalance", "parallelism": {{{}}}}})", fmt::join(members, ", ")));
  std::optional<std::string> answer = exchange.next_line(std::chrono::steady_clock::now() + patience);
  if (!answer && !exchange.has_ended()) {
    if (const std::string why = read_status(folder).bottleneck; !why.empty()) print_note("Waiting: " + why);
    answer = exchange.next_line();
  }
  if (!answer) throw Error(folder.name() + " ended before it was rebalanced");
  return Status::parse(*answer);
}

Exit rebalance(const Arguments& arguments) {
  const RunFolder folder = folder_from(arguments);
  const TaskCounts wishes = wishes_from(arguments);
  std::vector<std::string> asked;
  for (const auto& [component, tasks] : wishes) asked.push_back(fmt::format("{}={}", component, tasks));

  const Status before = command_running(folder, R"({"command": "status"})");
  size_t already_so = 0;
  std::vector<std::string> changed_spouts;
  for (const Status::Component& component : before.components) {
    if (!wishes.contains(component.name)) continue;
    if (wishes.at(component.name) == component.tasks)
      ++already_so;
    else if (component.role == "spout")
      changed_spouts.push_back(component.name);
  }
  if (already_so == wishes.size()) {
    print_note(fmt::format("{} runs {} already, so nothing was changed.", folder.name(), fmt::join(asked, " ")));
    return Exit::success;
  }
  const Status after = carry_out(folder, wishes);
  print_note(fmt::format("{} now runs {} on {}. Its file is unchanged.", folder.name(), fmt::join(asked, " "),
                         counted(after.workers.size(), "worker")));
  for (const std::string& spout : changed_spouts)
    print_note(
        fmt::format("The records of {} may now come in another order, as when it starts with {}. Results that "
                    "depend on order, such as count windows and dedupe, change with it.",
                    spout, counted(wishes.at(spout), "task")));
  return Exit::success;
}

const VerbRegistration registration({
    .name = "rebalance",
    .group = Verb::Group::control,
    .summary = "Change parallelism while it runs; state moves, and no record is lost or repeated",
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
