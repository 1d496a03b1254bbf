#include "runtime/storm/export/flux_file.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "runtime/topology/declarations.hpp"

namespace stormlite::storm {
namespace {

// Braces would make an object of a list of pairs.
template <class... Items>
Json list_of(const Items&... items) {
  return Json(Json::array_t{Json(items)...});
}

template <class... Arguments>
Json call(std::string_view method, const Arguments&... arguments) {
  return {{"name", method}, {"args", list_of(arguments...)}};
}

template <class... Arguments>
Json instance(std::string_view class_name, const Arguments&... arguments) {
  Json object{{"className", class_name}};
  if (sizeof...(arguments) > 0) object["constructorArgs"] = list_of(arguments...);
  return object;
}

}  // namespace

FluxFile::FluxFile(const Topology& topology) : document_{{"name", topology.name}, {"config", Json::object()}} {
  for (const char* section : {"components", "spouts", "bolts", "streams"}) document_[section] = Json::array();
  for (const ComponentPlan& component : topology.components) names_.insert(component.name);
}

std::string FluxFile::new_name(std::string wish) {
  constexpr size_t room_for_a_number = 4;
  wish.resize(std::min(wish.size(), max_name_length - room_for_a_number));
  std::string name = wish;
  for (int number = 2; !names_.insert(name).second; ++number) name = wish + std::to_string(number);
  return name;
}

Json FluxFile::add_object(const std::string& name, const Json& object) {
  const std::string id = new_name(name);
  Json& added = document_["components"].emplace_back(Json{{"id", id}});
  added.update(object);
  return {{"ref", id}};
}

void FluxFile::add_task(Section section, const std::string& name, size_t parallelism, const Json& object) {
  Json& added = document_[section == Section::spouts ? "spouts" : "bolts"].emplace_back(
      Json{{"id", name}, {"parallelism", parallelism}});
  added.update(object);
}

void FluxFile::add_shell(Section section, const std::string& name, size_t parallelism,
                         const std::vector<std::string>& command, const std::vector<Stream>& streams, const Json& conf,
                         const Json& env) {
  Json shell = instance(section == Section::spouts ? "org.apache.storm.flux.wrappers.spouts.FluxShellSpout"
                                                   : "org.apache.storm.flux.wrappers.bolts.FluxShellBolt",
                        command);
  Json& calls = shell["configMethods"] = Json::array();
  for (const Stream& stream : streams) calls.push_back(call("setNamedStream", stream.name, stream.fields));
  for (const auto& [key, value] : conf.items())
    if (!value.is_null()) calls.push_back(call("addComponentConfig", key, value));
  if (!env.empty()) calls.push_back(call("setEnv", env));
  add_task(section, name, parallelism, shell);
}

void FluxFile::add_kafka_spout(const std::string& name, const ComponentPlan& plan, Json properties,
                               Duration commit_period) {
  Json builder = instance("org.apache.storm.kafka.spout.KafkaSpoutConfig$Builder", properties.at("bootstrap.servers"),
                          plan.options.texts("topic"));
  properties.erase("bootstrap.servers");
  builder["configMethods"] =
      list_of(call("setProp", properties),
              call("setFirstPollOffsetStrategy",
                   plan.options.text("start") == "end" ? "UNCOMMITTED_LATEST" : "UNCOMMITTED_EARLIEST"),
              call("setOffsetCommitPeriodMs", std::chrono::ceil<std::chrono::milliseconds>(commit_period).count()));
  const Json config = add_object(name + "-config", instance("org.apache.storm.kafka.spout.KafkaSpoutConfig",
                                                            add_object(name + "-builder", builder)));
  add_task(Section::spouts, name, plan.parallelism, instance("org.apache.storm.kafka.spout.KafkaSpout", config));
}

void FluxFile::add_kafka_bolt(const std::string& name, size_t parallelism, const std::string& topic,
                              const Json& properties) {
  Json holder = instance("java.util.Properties");
  holder["configMethods"] = list_of(call("putAll", properties));
  Json bolt = instance("org.apache.storm.kafka.bolt.KafkaBolt");
  bolt["configMethods"] = list_of(call("withProducerProperties", add_object(name + "-properties", holder)),
                                  call("withTopicSelector", topic));
  add_task(Section::bolts, name, parallelism, bolt);
}

void FluxFile::connect(const Edge& edge, const std::string& to) {
  Json grouping{{"type", boost::to_upper_copy(std::string(name_of(edge.grouping)))}, {"streamId", edge.stream}};
  if (edge.grouping == Grouping::fields) grouping["args"] = edge.fields;
  if (edge.grouping == Grouping::partial_key) {
    grouping["type"] = "CUSTOM";
    grouping["customClass"] = instance("org.apache.storm.grouping.PartialKeyGrouping",
                                       add_object(to + "-key", instance("org.apache.storm.tuple.Fields", edge.fields)));
  }
  document_["streams"].push_back({{"from", edge.from}, {"to", to}, {"grouping", grouping}});
}

}  // namespace stormlite::storm
