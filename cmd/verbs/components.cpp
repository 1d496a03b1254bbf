#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/verb.hpp"
#include "runtime/topology/declarations.hpp"
#include "runtime/topology/mistakes.hpp"
#include "runtime/topology/schema.hpp"

namespace stormlite {
namespace {

void list_types() {
  std::vector<Line> rows{heading({"TYPE", "KIND", ""})};
  for (const ComponentType* type : component_types())
    rows.push_back({type->name, std::string(name_of(type->section)), type->summary});
  print_lines(table(rows, "lll"));
  flush_results();
  print_note("\n`stormlite components TYPE` lists a type's options.");
}

void show_type(const std::string& name) {
  std::vector<std::string> names;
  std::vector<Line> lines;
  for (const ComponentType* type : component_types()) {
    if (std::ranges::count(names, type->name) == 0) names.push_back(type->name);
    if (type->name != name) continue;
    if (!lines.empty()) lines.emplace_back();
    lines.push_back({{fmt::format("{} {}: ", name, name_of(type->section)), Style::bold}, type->summary});
    for (const OptionSpec& spec : type->options) {
      const std::string usual = spec.default_json.empty() ? "" : "; by default " + spec.default_json;
      lines.push_back({{"  " + spec.name, Style::bold},
                       {fmt::format("  {}{}", describe(spec), spec.required ? "; required" : usual), Style::dim}});
      lines.push_back({"      " + spec.help});
    }
  }
  if (lines.empty()) throw UsageError(fmt::format("there is no type \"{}\"; {}", name, suggest(name, names, "types")));
  print_lines(lines);
}

std::string markdown_table(const std::vector<OptionSpec>& specs) {
  if (specs.empty()) return "";
  std::string text = "\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n";
  for (const OptionSpec& spec : specs)
    text += fmt::format("| `{}` | {} | {} | {} |\n", spec.name, describe(spec),
                        spec.default_json.empty() ? (spec.required ? "required" : "") : '`' + spec.default_json + '`',
                        boost::replace_all_copy(spec.help, "|", "\\|"));
  return text;
}

std::string reference_page() {
  std::string page =
      "# Settings and component types\n\n"
      "`stormlite components --markdown` writes this page. [topology.md](topology.md) explains the file that these "
      "keys go in.\n\n## Settings\n" +
      markdown_table(setting_keys());
  for (const Section section : {Section::spouts, Section::bolts}) {
    page += fmt::format("\n## {}\n\nEvery {} takes:\n{}", section == Section::spouts ? "Spouts" : "Bolts",
                        name_of(section), markdown_table(common_keys(section)));
    for (const ComponentType* type : component_types())
      if (type->section == section)
        page += fmt::format("\n### `{}` {}\n\n{}\n{}", type->name, name_of(section), type->summary,
                            markdown_table(type->options));
  }
  page.pop_back();
  return page;
}

Exit components(const Arguments& arguments) {
  if (arguments.has("TYPE") + arguments.has("--markdown") + arguments.has("--schema") > 1)
    throw UsageError("give only one of TYPE, --markdown and --schema");
  if (arguments.has("--markdown"))
    print_result(reference_page());
  else if (arguments.has("--schema"))
    print_result(topology_schema());
  else if (arguments.has("TYPE"))
    show_type(arguments.text("TYPE"));
  else
    list_types();
  return Exit::success;
}

const VerbRegistration registration({
    .name = "components",
    .group = Verb::Group::start,
    .summary = "List the types of spouts and bolts, or one type's options",
    .example = "components file",
    .parameters = {{.name = "TYPE", .help = "The type whose options to list"},
                   {.name = "--markdown", .help = "Print the reference page of all settings and types"},
                   {.name = "--schema", .help = "Print a JSON Schema for topology files"}},
    .run = components,
});

}  // namespace
}  // namespace stormlite
