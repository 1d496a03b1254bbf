#include "tests/unit/topology/fixtures.hpp"

#include <sstream>

namespace stormlite::test {
namespace {

const Registration source({
    .name = "source",
    .section = Section::spouts,
    .options = {{"path", OptionKind::path}, {.name = "rate", .kind = OptionKind::number, .minimum = 0}},
    .describe =
        [](const Proposal& proposal) {
          Shape shape{.role = Role::spout, .streams = {{"default", {"a", "b"}}, {"errors", {"why"}}}};
          if (proposal.options.has("path")) shape.reads = {proposal.options.text("path")};
          return shape;
        },
    .emits_directly = true,
});

const Registration pass({
    .name = "pass",
    .section = Section::bolts,
    .options = {{"text", OptionKind::text},
                {"path", OptionKind::path},
                {.name = "integer", .kind = OptionKind::integer, .default_json = "7", .minimum = 1, .maximum = 2000},
                {"boolean", OptionKind::boolean},
                {"duration", OptionKind::duration},
                {"outputs", OptionKind::texts},
                {"object", OptionKind::object},
                {"any", OptionKind::any},
                {.name = "format", .kind = OptionKind::text, .choices = {"lines", "jsonl"}}},
    .describe =
        [](const Proposal& proposal) {
          const Options& options = proposal.options;
          if (options.has("text") && options.text("text").starts_with("!"))
            proposal.mistake("text", '"' + options.text("text") + "\" is too loud");
          return Shape{
              .streams = {{"default", options.has("outputs") ? options.texts("outputs") : proposal.inputs[0].fields}}};
        },
});

const Registration keyed({
    .name = "keyed",
    .section = Section::bolts,
    .options = {{"by", OptionKind::texts}},
    .describe =
        [](const Proposal& proposal) {
          return Shape{.role = Role::committing_bolt, .keys = {proposal.options.texts("by")}};
        },
});

const Registration sink({
    .name = "sink",
    .section = Section::bolts,
    .options = {{.name = "path", .kind = OptionKind::path, .help = "Where to write.", .required = true}},
    .describe =
        [](const Proposal& proposal) {
          return Shape{.role = Role::committing_bolt,
                       .single_task_reason = "a file has one writer",
                       .writes = {{proposal.options.path("path")}}};
        },
});

}  // namespace

Topology parse(const std::string& text, const Overrides& overrides) {
  return parse_topology(text, "/project/t.json", overrides);
}

std::vector<std::string> mistakes_in(const std::string& text, const Overrides& overrides) {
  std::vector<std::string> lines;
  try {
    parse(text, overrides);
  } catch (const InvalidTopology& error) {
    std::istringstream report(error.what());
    for (std::string line; std::getline(report, line);) lines.push_back(line);
  }
  INFO(text.substr(0, 500));
  REQUIRE(!lines.empty());
  return lines;
}

void check_refused(const std::string& text, const std::string& words, const Overrides& overrides) {
  const std::vector<std::string> lines = mistakes_in(text, overrides);
  CAPTURE(lines, words);
  CHECK(lines.size() == 1);
  CHECK(lines[0].find(words) != std::string::npos);
}

}  // namespace stormlite::test
