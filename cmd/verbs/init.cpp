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
  flush_results();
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

// All or none, so that the folder is still empty for another try.
void write_files(const Example& example, const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> written;
  try {
    for (const auto& [name, content] : example.files) {
      const File file = File::open(folder / name, O_WRONLY | O_CREAT | O_EXCL, 0666);
      written.push_back(file.path());
      file.write(content);
    }
  } catch (const Error&) {
    std::error_code ignored;
    for (const auto& path : written) remove(path, ignored);
    throw;
  }
  for (const auto& path : written) print_note("Wrote " + path.string());
}

void write_example(const std::string& name) {
  const Example example = example_named(name);
  const std::filesystem::path folder = name;
  std::error_code failure;
  if (exists(symlink_status(folder, failure)) && !(is_directory(folder, failure) && is_empty(folder, failure)))
    throw UsageError(fmt::format("{} exists already; move it, or run this in another folder", name));
  if (create_directory(folder, failure); failure)
    throw Error(fmt::format("cannot make the folder {}: {}", name, failure.message()));
  write_files(example, folder);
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
