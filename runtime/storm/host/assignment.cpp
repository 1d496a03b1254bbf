#include "runtime/storm/host/assignment.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "runtime/storm/host/host.hpp"
#include "runtime/topology/load.hpp"
#include "runtime/topology/params.hpp"

namespace stormlite::storm {
namespace {

using Json = nlohmann::ordered_json;

// Storm sends null for what is not set.
template <class T>
T setting(const Json& conf, std::string_view key, const T& usual) {
  const auto found = conf.find(key);
  return found == conf.end() || found->is_null() ? usual : found->get<T>();
}

Duration seconds_in(const Json& conf, std::string_view key) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(setting(conf, key, 30.0)));
}

Subscription subscription(std::string from, std::string stream, std::string to, const Json& grouping) {
  Subscription result{std::move(from), std::move(stream), std::move(to),
                      boost::to_lower_copy(grouping.at("type").get<std::string>()),
                      grouping.value("fields", std::vector<std::string>())};
  if (result.grouping == "fields" && result.fields.empty()) result.grouping = "global";
  if (result.grouping.starts_with("custom")) result.grouping = "partial_key";
  return result;
}

// Only the component's own, without Storm's ackers and other system components.
std::vector<Subscription> subscriptions_of(const std::string& name, const Json& context) {
  std::vector<Subscription> found;
  for (const auto& [from, streams] : context.at("source->stream->grouping").items())
    for (const auto& [stream, grouping] : streams.items()) found.push_back(subscription(from, stream, name, grouping));
  for (const auto& [stream, targets] : context.at("stream->target->grouping").items())
    for (const auto& [to, grouping] : targets.items()) found.push_back(subscription(name, stream, to, grouping));
  std::erase_if(found,
                [](const Subscription& each) { return each.from.starts_with("__") || each.to.starts_with("__"); });
  return found;
}

// Storm numbers a component's tasks consecutively too.
std::vector<Neighbour> components_in(const Json& context) {
  std::map<int, std::string> names;
  for (const auto& [task, name] : context.at("task->component").items()) names[std::stoi(task)] = name;
  std::vector<Neighbour> components;
  for (const auto& [task, name] : names) {
    if (name.starts_with("__")) continue;
    if (components.empty() || components.back().name != name) components.push_back({name, static_cast<TaskId>(task)});
    ++components.back().parallelism;
  }
  return components;
}

// The loader needs to know the fields of a bolt's inputs, so each gets a spout that declares them and is never run.
Topology load_component(Json definition, const TaskInfo& info, const Json& input_fields) {
  Json document{{"name", "hosted"}, {"params", {{dollar_param, "$"}}}, {"spouts", Json::object()}};
  Json inputs = Json::array();
  for (const Subscription& input : info.subscriptions) {
    if (input.to != info.component) continue;
    inputs.push_back({{"from", as_literal(input.from)}, {"stream", as_literal(input.stream)}});
    Json& stand_in = document["spouts"][input.from];
    stand_in.update({{"type", "shell"}, {"command", "unused"}});
    Json& fields = stand_in["outputs"][input.stream] = Json::array();
    for (const Json& field : input_fields.at(input.from).at(input.stream))
      fields.push_back(as_literal(field.get<std::string>()));
  }
  // The handshake does not give their order, so a definition may.
  if (!inputs.empty() && !definition.contains("inputs")) definition["inputs"] = inputs;
  definition["parallelism"] = info.parallelism;
  document[inputs.empty() ? "spouts" : "bolts"][info.component] = std::move(definition);
  return parse_topology(document.dump(), definition_key);
}

void check_streams(const TaskInfo& info, const Json& declared) {
  for (const Stream& stream : info.streams)
    if (declared.value(stream.name, Json()) != Json(stream.fields))
      throw Error(fmt::format(
          "\"{}\" emits the fields {} on the stream \"{}\", but its parent declares {}; export the "
          "topology again",
          info.component, Json(stream.fields).dump(), stream.name, declared.value(stream.name, Json()).dump()));
}

Assignment read(const Json& handshake) {
  const Json& conf = handshake.at("conf");
  const Json& context = handshake.at("context");
  if (!conf.contains(definition_key))
    throw Error(fmt::format("the configuration has no \"{}\"; `stormlite export storm` writes it", definition_key));
  if (setting(conf, format_key, format_version) != format_version)
    throw Error("the topology was exported by another version of stormlite; export it again with this one");

  const std::filesystem::path pid_folder = handshake.at("pidDir").get<std::string>();
  TaskInfo info{.topology = conf.at("topology.name"),
                .run_id = setting<std::string>(conf, "storm.id", ""),
                .component = context.at("componentid"),
                .task = context.at("taskid"),
                .components = components_in(context),
                .message_timeout = seconds_in(conf, "topology.message.timeout.secs"),
                .hang_timeout = seconds_in(conf, "topology.subprocess.timeout.secs"),
                .tracked = setting(conf, "topology.acker.executors", 1) > 0,
                .input_fd = -1,
                .results_fd = STDOUT_FILENO};
  const auto own = std::ranges::find(info.components, info.component, &Neighbour::name);
  if (own == info.components.end()) throw Error("the handshake gives the component no tasks");
  info.index = number_of(info.task) - number_of(own->first_task);
  info.parallelism = own->parallelism;
  info.subscriptions = subscriptions_of(info.component, context);
  // Storm removes it with the worker.
  info.data_folder = pid_folder.parent_path() / fmt::format("stormlite-{}", number_of(info.task));

  Topology topology = load_component(Json::parse(conf.at(definition_key).get<std::string>()), info,
                                     context.at("source->stream->fields"));
  const ComponentPlan& component = topology.components.back();
  if (const std::string objection = objection_to_hosting(component); !objection.empty())
    throw Error(fmt::format("\"{}\" {}", info.component, objection));
  info.options = component.options;
  info.inputs = component.input_streams;
  info.streams = component.shape.streams;
  info.topology_folder = topology.file.parent_path();
  const Json& declared = context.at("stream->outputfields");
  check_streams(info, declared);
  return {.topology = std::move(topology),
          .info = std::move(info),
          .pid_folder = pid_folder,
          .parent_is_storm = conf.contains("storm.id"),
          .emits_dead_letters = declared.contains(dead_letter_stream),
          .max_pending = setting(conf, "topology.max.spout.pending", usual_max_pending)};
}

}  // namespace

Assignment read_handshake(std::string_view json) {
  try {
    return read(Json::parse(json));
  } catch (const Json::exception& error) {
    throw Error(fmt::format("cannot read Storm's handshake, or the \"{}\" in it: {}", definition_key, error.what()));
  }
}

}  // namespace stormlite::storm
