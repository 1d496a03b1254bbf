#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"
#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// A shell strips quotes, so 42 may mean the number or the text. These are the readings of the words, likeliest first.
std::vector<std::vector<std::string>> readings_of(const std::vector<std::string>& words) {
  constexpr size_t most_readings = 16;
  std::vector<std::vector<std::string>> keys(1);
  for (const std::string& word : words) {
    std::vector<std::string> values;
    try {
      TupleBuilder parsed;
      JsonReader().read(word, parsed);
      values.push_back(word);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): not JSON, so it is text
    }
    if (values.empty() || keys.size() < most_readings) values.push_back(to_json(word));
    for (std::vector<std::string>& start : std::exchange(keys, {}))
      for (const std::string& value : values) keys.emplace_back(start).push_back(value);
  }
  return keys;
}

Exit look_up_state(const Arguments& arguments) {
  const RunFolder folder = folder_from(arguments);
  const std::string& bolt = arguments.text("BOLT");
  for (const std::vector<std::string>& key : readings_of(arguments.texts("KEY"))) {
    Exchange exchange(folder, fmt::format(R"({{"command": "state", "component": {}, "key": [{}]}})", to_json(bolt),
                                          fmt::join(key, ",")));
    const std::optional<std::string> answer = exchange.next_line();
    if (!answer) throw Error(folder.name() + " has ended");
    constexpr std::string_view found = R"({"found":true,)";
    if (!answer->starts_with(found)) continue;
    print_result(fmt::format(R"({{"key":[{}],{})", fmt::join(key, ","), answer->substr(found.size())));
    return Exit::success;
  }
  print_note(bolt + " holds nothing for that key");
  return Exit::failed;
}

const VerbRegistration registration({
    .name = "state",
    .group = Verb::Group::look,
    .summary = "Look up a key in a committing bolt",
    .example = "state wordcount counts the",
    .parameters = name_parameters({{.name = "BOLT", .help = "A bolt with state", .count = Parameter::Count::required},
                                   {.name = "KEY",
                                    .help = "A value for each of its key fields, as JSON or as plain text",
                                    .count = Parameter::Count::repeated}}),
    .run = look_up_state,
});

}  // namespace
}  // namespace stormlite
