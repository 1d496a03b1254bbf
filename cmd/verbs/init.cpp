#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/examples.hpp"
#include "cmd/verb.hpp"
#include "runtime/sdk/file.hpp"
#include "runtime/topology/mistakes.hpp"

namespace stormlite {
namespace {

void list_examples() {
  std::vector<Line> rows{heading({"EXAMPLE", ""})};
  for (const auto& [name, example] : examples()) rows.push_back({name, example.summary()});
  print_lines(table(rows, "ll"));
  print_note("\n`stormlite init EXAMPLE` writes one into a new folder.");
}

Example example_named(const std::string& wanted) {
  std::vector<std::string> names;
  for (const auto& [name, example] : examples()) {
    if (name == wanted) return example;
    names.push_back(name);
  }
  throw UsageError(fmt::format("there is no example \"{}\"; {}", wanted, suggest(wanted, names, "examples")));
}

void write_example(const std::string& name) {
  const Example example = example_named(name);
  const std::filesystem::path folder = name;
  if (exists(folder) && !(is_directory(folder) && is_empty(folder)))
    throw UsageError(fmt::format("{} exists already; move it, or run this in another folder", name));
  std::error_code failure;
  if (create_directory(folder, failure); failure)
    throw Error(fmt::format("cannot make the folder {}: {}", name, failure.message()));
  for (const auto& [file, content] : example.files) {
    File::open(folder / file, O_WRONLY | O_CREAT | O_EXCL, 0666).write(content);
    print_note("Wrote " + (folder / file).string());
  }
  print_note("\n" + example.introduction());
}

Exit init(const Arguments& arguments) {
  arguments.has("EXAMPLE") ? write_example(arguments.text("EXAMPLE")) : list_examples();
  return Exit::success;
}

const VerbRegistration registration({
    .name = "init",
    .group = Verb::Group::start,
    .summary = "Write an example, with its data and code, into a new folder",
    .example = "init wordcount",
    .parameters = {{.name = "EXAMPLE", .help = "Also the folder's name; left out, the examples are listed"}},
    .run = init,
});

}  // namespace
}  // namespace stormlite
