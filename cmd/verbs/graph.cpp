#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cmd/display/terminal.hpp"
#include "cmd/topology_file.hpp"

namespace stormlite {
namespace {

std::string label_of(const ComponentPlan& component) {
  return component.type->name + (component.parallelism > 1 ? fmt::format(" × {}", component.parallelism) : "");
}

std::string label_of(const InputPlan& input, const InputStream& stream) {
  std::string label = stream.name == default_stream ? "" : stream.name + ": ";
  label += name_of(input.grouping);
  std::vector<std::string_view> fields;
  fields.reserve(input.key_fields.size());
  for (const size_t field : input.key_fields) fields.emplace_back(stream.fields[field]);
  return fields.empty() ? label : fmt::format("{} ({})", label, fmt::join(fields, ", "));
}

std::string dot_text(std::string text) {
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "\"", "\\\"");
  boost::replace_all(text, "&", "&amp;");
  return text;
}

std::string mermaid_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_markup = std::string_view("\"#&<>`|%$*\\\n").find(c) != std::string_view::npos;
    escaped += is_markup ? fmt::format("#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

// Spouts are round, plain bolts square, and committing bolts drums.
struct Notation {
  std::string_view opening;
  std::array<std::string_view, 3> nodes;  // of a number, a name and a label
  std::string_view edge;                  // of two numbers and a label
  std::string_view closing;
  std::function<std::string(std::string)> escape;
};

const Notation dot_notation{"digraph {\n  rankdir=LR",
                            {R"(  n{} [label="{}\n{}", shape=ellipse])", R"(  n{} [label="{}\n{}", shape=box])",
                             R"(  n{} [label="{}\n{}", shape=cylinder])"},
                            R"(  n{} -> n{} [label="{}"])",
                            "}",
                            dot_text};
const Notation mermaid_notation{"flowchart LR",
                                {R"(  n{}(["{}<br>{}"]))", R"(  n{}["{}<br>{}"])", R"(  n{}[("{}<br>{}")])"},
                                R"(  n{0} -->|"{2}"| n{1})",
                                "",
                                mermaid_text};

Exit graph(const Arguments& arguments) {
  const std::string format = arguments.has("--format") ? arguments.text("--format") : "dot";
  if (format != "dot" && format != "mermaid") throw UsageError("--format is dot or mermaid");
  const Notation& notation = format == "dot" ? dot_notation : mermaid_notation;
  const Topology topology = topology_from(arguments);
  const auto text = [&](std::string raw) { return notation.escape(topology.redact(std::move(raw))); };

  print_result(notation.opening);
  for (size_t node = 0; node < topology.components.size(); ++node) {
    const ComponentPlan& component = topology.components[node];
    const size_t kind = component.is_spout() ? 0 : (component.is_source() ? 2 : 1);
    print_result(
        fmt::format(fmt::runtime(notation.nodes.at(kind)), node, text(component.name), text(label_of(component))));
    for (size_t input = 0; input < component.inputs.size(); ++input)
      print_result(fmt::format(fmt::runtime(notation.edge), component.inputs[input].from, node,
                               text(label_of(component.inputs[input], component.input_streams[input]))));
  }
  if (!notation.closing.empty()) print_result(notation.closing);
  return Exit::success;
}

const VerbRegistration registration({
    .name = "graph",
    .group = Verb::Group::look,
    .summary = "Print a topology as a DOT or Mermaid graph",
    .example = "graph topologies/diamond.json | dot -Tsvg > diamond.svg",
    .parameters =
        topology_parameters({{.name = "--format", .help = "dot (the default) or mermaid", .value = "FORMAT"}}),
    .run = graph,
});

}  // namespace
}  // namespace stormlite
