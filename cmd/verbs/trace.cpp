#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include "cmd/display/trace_view.hpp"
#include "cmd/named_run.hpp"
#include "cmd/starting.hpp"
#include "cmd/stream_view.hpp"
#include "cmd/topology_file.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

constexpr int usual_trace_rate = 1;
constexpr int usual_match_rate = 20;
constexpr int64_t widest_bits = 16;

class TracePrinter {
 public:
  explicit TracePrinter(const Arguments& arguments)
      : as_json_(arguments.has("--json")),
        bits_(arguments.has("--bits") ? positive_number("--bits", arguments.text("--bits")) : 0),
        seed_(arguments.has("--seed") ? positive_number("--seed", arguments.text("--seed")) : 1) {
    if (bits_ > widest_bits) throw UsageError(fmt::format("--bits is at most {}", widest_bits));
    if (arguments.has("--seed") && bits_ == 0) throw UsageError("--seed goes with --bits");
    if (as_json_ && bits_ > 0) throw UsageError("--json gives the real ids, so it does not go with --bits");
  }

  void operator()(const std::string& json) const {
    if (as_json_) return print_result(json);
    TraceStory story = TraceStory::parse(json);
    if (bits_ > 0) story.shorten(static_cast<int>(bits_), seed_);
    const size_t columns = usable_columns(stdout);
    for (const Line& line : trace_lines(story, static_cast<int>(bits_), columns))
      std::puts(render(line, stdout, columns).c_str());
  }

 private:
  bool as_json_;
  int64_t bits_;
  uint64_t seed_;
};

std::string trace_request(const Arguments& arguments, int64_t rate, bool every_message) {
  if (arguments.has("--field") && !arguments.has("--match")) throw UsageError("--field goes with --match");
  std::string request = fmt::format(R"({{"command": "trace", "rate": {})", rate);
  for (const std::string name : {"from", "field", "match"})
    if (arguments.has("--" + name)) request += fmt::format(R"(, "{}": {})", name, to_json(arguments.text("--" + name)));
  return request + (every_message && !arguments.has("--match") ? R"(, "match": ""})" : "}");
}

// A trace must leave nothing behind: sinks give way to `discard`, and the run's folder is thrown away.
Topology harmless_topology(const Arguments& arguments) {
  Topology topology = topology_from({{{"FILE", arguments.texts("NAME")}, {"--set", arguments.texts("--set")}}});
  for (ComponentPlan& component : topology.components) {
    if (component.shape.consumes_input)
      throw UsageError(component.name +
                       " would take messages from their other readers; submit the topology, and trace it by name");
    if (component.shape.role != Role::committing_bolt || !component.shape.streams.empty()) continue;
    component.type = find_component_type(Section::bolts, "discard");
    component.shape = {};
  }
  topology.limit = arguments.has("--count") ? positive_number("--count", arguments.text("--count")) : 1;
  return topology;
}

Exit trace_file(const Arguments& arguments, const TracePrinter& print) {
  const Topology topology = harmless_topology(arguments);
  std::string home = std::filesystem::temp_directory_path() / "stormlite-trace-XXXXXX";
  if (mkdtemp(home.data()) == nullptr) throw Error(with_errno("cannot make a temporary folder"));
  const std::shared_ptr<void> tidy(nullptr, [&](void*) { std::filesystem::remove_all(home); });
  setenv("STORMLITE_HOME", home.c_str(), 1);

  ReadyRun run(topology, {});
  Launch launch = run.launch(STDIN_FILENO, STDOUT_FILENO);
  std::map<std::pair<std::string, int64_t>, std::string> traces;
  launch.trace_request = trace_request(arguments, 10'000, true);
  launch.on_trace = [&](const std::string& json) {
    if (json.starts_with(R"({"ok")")) return;
    const TraceStory story = TraceStory::parse(json);
    traces[{story.source, story.message}] = json;
  };
  const Status last = supervise_to_end(launch);
  for (const auto& [message, json] : traces) print(json);
  if (last.state == "failed") throw Error(last.error);
  if (traces.empty()) print_note("No message was traced.");
  return Exit::success;
}

Exit trace(const Arguments& arguments) {
  const TracePrinter print(arguments);
  const std::string& target = arguments.text("NAME");
  if (target.ends_with(".json") || target.find('/') != std::string::npos) return trace_file(arguments, print);
  const int64_t rate = rate_from(arguments, arguments.has("--match") ? usual_match_rate : usual_trace_rate);
  follow_stream(folder_from(arguments), trace_request(arguments, rate, false), arguments, print);
  return Exit::success;
}

const VerbRegistration registration({
    .name = "trace",
    .group = Verb::Group::look,
    .summary = "Follow messages through their trees, and watch the acker's XOR go to zero",
    .example = "trace topologies/diamond.json --bits 4 --seed 1",
    .parameters = stream_parameters(
        "traces", usual_trace_rate,
        {{.name = "NAME",
          .help = "A running topology, or a topology file to try the first message of",
          .count = Parameter::Count::required},
         {.name = "--match", .help = "Only messages with this text in a field, or this number", .value = "TEXT"},
         {.name = "--field", .help = "The field that --match looks in", .value = "FIELD"},
         {.name = "--from", .help = "The messages of this spout or committing bolt", .value = "COMPONENT"},
         {.name = "--bits", .help = "Show ids this short, and no timings", .value = "N"},
         {.name = "--seed", .help = "Chooses the short ids", .value = "N"},
         {.name = "--set",
          .help = "With a file: override a param",
          .value = "NAME=VALUE",
          .count = Parameter::Count::repeated},
         {.name = "--json", .help = "Print each trace as one JSON object"}}),
    .run = trace,
});

}  // namespace
}  // namespace stormlite
