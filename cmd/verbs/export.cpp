#include "runtime/storm/export/export.hpp"

#include <fmt/core.h>

#include "cmd/display/terminal.hpp"
#include "cmd/topology_file.hpp"
#include "runtime/components/kafka/client.hpp"

namespace stormlite {
namespace {

storm::ExportOptions options_from(const Arguments& arguments) {
  storm::ExportOptions options{.binary = arguments.has("--binary") ? arguments.text("--binary") : "stormlite"};
  if (options.binary.empty() || printable(options.binary) != options.binary)
    throw UsageError("--binary takes the name or the path of stormlite on Storm's machines");
  if (!arguments.has("--dead-letters")) return options;
  options.dead_letter_topic = arguments.text("--dead-letters");
  const auto mistake = [](std::string_view /*option*/, const std::string& why) {
    throw UsageError("--dead-letters: " + why);
  };
  kafka::check_topic_name({"", Options(), {}, 1, "", mistake}, *options.dead_letter_topic);
  return options;
}

Exit export_topology(const Arguments& arguments) {
  if (arguments.text("SYSTEM") != "storm")
    throw UsageError(fmt::format("cannot export to \"{}\"; the only system is storm", arguments.text("SYSTEM")));
  const storm::ExportOptions options = options_from(arguments);
  storm::Export exported;
  topology_from(arguments, {.examine = [&](const Topology& topology, const Node& document, Mistakes& mistakes) {
                  exported = storm::export_to_flux(topology, document, mistakes, options);
                }});

  print_result("# A Flux topology for Apache Storm 2.8, written by stormlite " STORMLITE_VERSION ".");
  print_result(std::string_view(exported.yaml).substr(0, exported.yaml.size() - 1));
  flush_results();
  std::vector<Line> rows{heading({"COMPONENT", "ON STORM"})};
  for (const auto& [component, becomes] : exported.outcomes) rows.push_back({component, becomes});
  rows.emplace_back();
  print_lines(table(rows, "ll"), stderr);
  for (const std::string& note : exported.notes) print_note(note);
  return Exit::success;
}

std::vector<Parameter> parameters() {
  std::vector<Parameter> all = topology_parameters(
      {{.name = "--binary", .help = "Where stormlite is on Storm's machines, if not on the PATH", .value = "PATH"},
       {.name = "--dead-letters", .help = "Keep dead letters in this Kafka topic, not in the logs", .value = "TOPIC"}});
  all.insert(all.begin(), {.name = "SYSTEM", .help = "storm", .count = Parameter::Count::required});
  return all;
}

const VerbRegistration registration({
    .name = "export",
    .group = Verb::Group::start,
    .summary = "Print a topology as a Flux file for an Apache Storm cluster",
    .example = "export storm topologies/storm/topology.json > flux.yaml",
    .parameters = parameters(),
    .run = export_topology,
});

}  // namespace
}  // namespace stormlite
