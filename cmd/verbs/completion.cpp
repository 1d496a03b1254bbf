// The shells' scripts in packaging/completion know no command. They pass the words typed so far to this verb, which
// answers from the verbs' declarations. When it has no answer, they complete the names of files.
#include <algorithm>

#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/examples.hpp"
#include "cmd/verb.hpp"
#include "runtime/run/client.hpp"
#include "runtime/sdk/component_type.hpp"
#include "runtime/topology/mistakes.hpp"

namespace stormlite {
namespace {

using namespace std::string_view_literals;

constexpr std::pair<std::string_view, std::string_view> completion_scripts[] = {
#include "completion_scripts.inc"
};

// Words, each with its description.
using Candidates = std::map<std::string, std::string>;

Candidates shells() {
  Candidates found;
  for (const auto& [file, script] : completion_scripts) found[std::string(file.substr(file.find('.') + 1))];
  return found;
}

// The tasks or components of a run.
Candidates parts_of(const std::string& run, const std::string& placeholder) {
  Candidates found;
  if (std::ranges::count(RunFolder::names(), run) == 0) return found;
  const Status status = read_status(RunFolder(run));
  if (placeholder == "TASK") {
    for (const Status::Worker& worker : status.workers)
      for (const std::string& task : worker.tasks) found[task];
  } else {
    for (const Status::Component& component : status.components) found[component.name] = component.type;
  }
  return found;
}

// `placeholder` is what the help calls an operand or an option's value.
Candidates values_of(const std::string& placeholder, const std::string& run) {
  if (placeholder == "SHELL") return shells();
  if (placeholder == "TASK" || placeholder == "BOLT" || placeholder.starts_with("COMPONENT"))
    return parts_of(run, placeholder);
  Candidates found;
  if (placeholder == "SYSTEM") found["storm"] = "Apache Storm";
  if (placeholder == "NAME")
    for (const std::string& name : RunFolder::names()) found[name];
  if (placeholder == "EXAMPLE")
    for (const auto& [name, example] : examples()) found[name] = example.summary();
  if (placeholder == "TYPE")
    for (const ComponentType* type : component_types()) found[type->name] = type->summary;
  return found;
}

const Parameter* option_spelt(const Verb& verb, const std::string& word) {
  for (const Parameter& option : verb.parameters)
    if (option.is_option() && (word == option.name || word == std::string{'-', option.letter})) return &option;
  return nullptr;
}

// `words` follow the verb, and the last of them is being typed.
Candidates candidates_after(const Verb& verb, const std::vector<std::string>& words) {
  std::vector<std::string> operands;
  const Parameter* awaits_value = nullptr;
  for (auto word = words.begin(); word + 1 != words.end(); ++word) {
    if (awaits_value == nullptr && !word->starts_with('-')) operands.push_back(*word);
    const Parameter* option = option_spelt(verb, *word);
    awaits_value = option != nullptr && !option->value.empty() ? option : nullptr;
  }
  const std::string run = operands.empty() ? "" : operands.front();
  if (awaits_value != nullptr) return values_of(awaits_value->value, run);

  Candidates options{{"--help", "Show the options"}};
  size_t position = 0;
  for (const Parameter& parameter : verb.parameters) {
    if (parameter.is_option())
      options[parameter.name] = parameter.help;
    else if (!words.back().starts_with('-') &&
             (position++ == operands.size() || parameter.count == Parameter::Count::repeated))
      return values_of(parameter.name, run);
  }
  return options;
}

Candidates candidates_for(const std::vector<std::string>& words) {
  Candidates commands;
  for (const Verb& verb : verbs()) {
    commands[verb.name] = verb.summary;
    if (words.size() > 1 && (words[0] == verb.name || (!words[0].empty() && words[0] == verb.alias)))
      return candidates_after(verb, {words.begin() + 1, words.end()});
  }
  return words.size() == 1 || (words.size() == 2 && words[0] == "help") ? commands : Candidates();
}

std::string_view script_for(const std::string& shell) {
  for (const auto& [file, script] : completion_scripts)
    if (file == "stormlite." + shell) return script.substr(0, script.size() - 1);
  std::vector<std::string> names;
  for (const auto& [name, description] : shells()) names.push_back(name);
  throw UsageError(fmt::format("there is no completion for \"{}\"; {}", shell, suggest(shell, names, "shells")));
}

Exit completion(const Arguments& arguments) {
  const std::string_view script = script_for(arguments.text("SHELL"));
  const std::vector<std::string> words = arguments.texts("WORD");
  if (words.empty()) {
    print_result(script);
    return Exit::success;
  }
  for (const auto& [word, description] : candidates_for(words))
    if (word.starts_with(words.back())) print_result(fmt::format("{}\t{}", word, description));
  return Exit::success;
}

const VerbRegistration registration({
    .name = "completion",
    .group = Verb::Group::start,
    .summary = "Print the script that lets a shell complete these commands",
    .example = "completion bash > ~/.local/share/bash-completion/completions/stormlite",
    .parameters = {{.name = "SHELL", .help = "bash, zsh or fish", .count = Parameter::Count::required},
                   {.name = "WORD",
                    .help = "For that script: after --, the words so far. Prints what the last could become",
                    .count = Parameter::Count::repeated}},
    .run = completion,
});

}  // namespace
}  // namespace stormlite
