#include "cmd/command_line.hpp"

#include <algorithm>
#include <array>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "runtime/topology/mistakes.hpp"

namespace stormlite {
namespace {

namespace po = boost::program_options;
using Count = Parameter::Count;

std::string synopsis(const Verb& verb) {
  std::string words = verb.name;
  for (const Parameter& operand : verb.parameters) {
    if (operand.is_option()) continue;
    const char* more = operand.count == Count::repeated ? "..." : "";
    words += operand.count == Count::required ? " " + operand.name : fmt::format(" [{}{}]", operand.name, more);
  }
  return words;
}

[[noreturn]] void misused(const Verb& verb, std::string_view problem) {
  throw UsageError(
      fmt::format("{}\nUsage: stormlite {}; see `stormlite {} --help`", problem, synopsis(verb), verb.name));
}

std::vector<po::option> split_into_options(const Verb& verb, const std::vector<std::string>& words) {
  po::options_description known;
  known.add_options()("help,h", "");
  std::vector<std::string> names = {"--help"};
  for (const Parameter& option : verb.parameters) {
    if (!option.is_option()) continue;
    names.push_back(option.name);
    const std::string spelling = option.name.substr(2) + (option.letter == 0 ? "" : std::string{',', option.letter});
    known.add_options()(spelling.c_str(), new po::untyped_value(/*zero_tokens=*/option.value.empty()));
  }
  try {
    // No abbreviations: a new option would change what a script means.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(words).options(known).style(style).run().options;
  } catch (const po::unknown_option& unknown) {
    const std::string name = unknown.get_option_name();
    if (name.find_first_of("0123456789") == 1)
      misused(verb, fmt::format("unknown option {}; if it is a negative number, put -- before it", name));
    misused(verb, fmt::format("unknown option {}; {}", name, suggest(name, names, "options")));
  } catch (const po::error& error) {
    misused(verb, error.what());
  }
}

Line title(std::string text) { return {{std::move(text), Style::bold}}; }

}  // namespace

Arguments parse_arguments(const Verb& verb, const std::vector<std::string>& words) {
  Arguments arguments;
  auto operand = verb.parameters.begin();
  for (const po::option& given : split_into_options(verb, words)) {
    const std::string value = given.value.empty() ? "" : given.value.front();
    if (given.position_key < 0) {
      arguments.given["--" + given.string_key].push_back(value);
      continue;
    }
    operand = std::find_if_not(operand, verb.parameters.end(), std::mem_fn(&Parameter::is_option));
    if (operand == verb.parameters.end()) misused(verb, fmt::format("\"{}\" is one word too many", value));
    arguments.given[operand->name].push_back(value);
    if (operand->count != Count::repeated) ++operand;
  }
  if (arguments.has("--help")) return arguments;
  for (const Parameter& parameter : verb.parameters) {
    const size_t times = arguments.texts(parameter.name).size();
    if (times == 0 && parameter.count == Count::required) misused(verb, parameter.name + " is missing");
    if (times > 1 && parameter.count != Count::repeated) misused(verb, parameter.name + " is given more than once");
  }
  return arguments;
}

void print_overview(FILE* stream) {
  static constexpr std::array titles = {"Start", "Look", "Control"};  // by Verb::Group
  print_lines({title("Example"),
               {"  stormlite submit topologies/wordcount.json"},
               {"  stormlite status wordcount --watch"},
               {},
               {"stormlite runs a stream of records through spouts and bolts on one machine."},
               {"It replays whatever fails, and gives exact results however often it is killed."}},
              stream);
  std::vector<Line> rows;
  for (const Verb* previous = nullptr; const Verb& verb : verbs()) {
    if (previous == nullptr || previous->group != verb.group)
      rows.insert(rows.end(), {Line(), title(titles.at(static_cast<size_t>(verb.group)))});
    rows.push_back({"  " + synopsis(verb), verb.summary});
    previous = &verb;
  }
  print_lines(table(rows, "ll"), stream);
  print_lines({{}, {"`stormlite COMMAND --help` gives the options; `stormlite --version` the version."}}, stream);
}

void print_help(const Verb& verb) {
  print_lines({title("Example"), {"  stormlite " + verb.example}, {}, {verb.summary + "."}, {}, title("Usage")});
  print_lines({{"  stormlite " + synopsis(verb)}, {}});
  std::vector<Line> rows;
  for (const Parameter& parameter : verb.parameters) {
    const std::string letter = parameter.letter == 0 ? "" : fmt::format("-{}, ", parameter.letter);
    const char* repeats = parameter.is_option() && parameter.count == Count::repeated ? " (repeatable)" : "";
    rows.push_back({fmt::format("  {}{} {}", letter, parameter.name, parameter.value), parameter.help + repeats});
  }
  print_lines(table(rows, "ll"));
  if (!verb.alias.empty()) print_lines({{}, {fmt::format("Storm's word for it, `{}`, works too.", verb.alias)}});
}

}  // namespace stormlite
