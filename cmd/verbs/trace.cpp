#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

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
        seed_(arguments.has("--seed") ? whole_number("--seed", arguments.text("--seed")) : 1) {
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
    // A spout that replays by itself is sent acks, and may delete what they name.
    if (component.shape.consumes_input || component.shape.role == Role::replaying_spout)
      throw UsageError(
          component.name +
          " could take real messages, which this trace would then discard; submit the topology, and trace it by name");
    if (component.shape.role != Role::committing_bolt || !component.shape.streams.empty()) continue;
    component.type = find_component_type(Section::bolts, "discard");
    component.shape = {};
  }
  return topology;
}

// The first traces of a run, whose spouts may be endless or silent.
class FirstTraces {
 public:
  explicit FirstTraces(size_t wanted) : wanted_(wanted) {}

  void add(const std::string& json) {
    if (json.starts_with(R"({"ok")") || is_closed_) return;
    const TraceStory story = TraceStory::parse(json);
    traces_[{story.message, story.source}] = json;
    if (traces_.size() > wanted_) traces_.erase(std::prev(traces_.end()));
  }

  void observe(const Status& status) {
    // Earlier messages get time to end, so that which are shown does not depend on which was quickest.
    constexpr double straggling_seconds = 0.5;
    constexpr double patience_seconds = 2;
    if (traces_.size() == wanted_) {
      is_closed_ = status.uptime > short_at_ + straggling_seconds;
      return;
    }
    short_at_ = status.uptime;
    if (status.uptime < patience_seconds || status.bottleneck.empty() || std::exchange(has_explained_, true)) return;
    print_note(fmt::format("Waiting, with {} of {} traced: {}. Ctrl-C shows what there is.", traces_.size(), wanted_,
                           status.bottleneck));
  }

  bool is_closed() const { return is_closed_; }
  const auto& traces() const { return traces_; }

 private:
  size_t wanted_;
  std::map<std::pair<int64_t, std::string>, std::string> traces_;
  double short_at_ = 0;  // the uptime at which some were last missing
  bool has_explained_ = false;
  bool is_closed_ = false;
};

Exit trace_file(const Arguments& arguments, const TracePrinter& print) {
  const size_t wanted = arguments.has("--count") ? positive_number("--count", arguments.text("--count")) : 1;
  Topology topology = harmless_topology(arguments);
  if (!arguments.has("--match")) topology.limit = wanted;
  std::string home = std::filesystem::temp_directory_path() / "stormlite-trace-XXXXXX";
  if (mkdtemp(home.data()) == nullptr) throw Error(with_errno("cannot make a temporary folder"));
  const std::shared_ptr<void> tidy(nullptr, [&](void*) { std::filesystem::remove_all(home); });
  setenv("STORMLITE_HOME", home.c_str(), 1);

  ReadyRun run(topology, {});
  Launch launch = run.launch(STDIN_FILENO, STDOUT_FILENO);
  FirstTraces first(wanted);
  launch.trace_request = trace_request(arguments, 10'000, true);
  launch.on_trace = [&](const std::string& json) { first.add(json); };
  launch.on_status = [&](const std::string& json) { first.observe(Status::parse(json)); };
  launch.has_seen_enough = [&] { return first.is_closed(); };
  const Status last = supervise_to_end(launch);
  for (const auto& [message, json] : first.traces()) print(json);
  if (last.state == "failed") throw Error(last.error);
  if (first.traces().empty())
    print_note(fmt::format("No message was traced; the spouts gave {}.", last.messages.emitted));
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
