#include "runtime/storm/export/kafka_properties.hpp"

#include <set>

#include <boost/algorithm/string.hpp>
#include <fmt/core.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite::storm {
namespace {

const std::set<std::string_view> same_in_java{"batch.size",
                                              "check.crcs",
                                              "client.id",
                                              "client.rack",
                                              "compression.type",
                                              "connections.max.idle.ms",
                                              "fetch.max.bytes",
                                              "fetch.min.bytes",
                                              "isolation.level",
                                              "linger.ms",
                                              "max.partition.fetch.bytes",
                                              "metadata.max.age.ms",
                                              "reconnect.backoff.max.ms",
                                              "reconnect.backoff.ms",
                                              "request.timeout.ms",
                                              "retry.backoff.ms",
                                              "sasl.mechanism",
                                              "security.protocol",
                                              "ssl.endpoint.identification.algorithm",
                                              "ssl.key.password"};

const std::map<std::string_view, std::string_view> renamed{{"compression.codec", "compression.type"},
                                                           {"fetch.message.max.bytes", "max.partition.fetch.bytes"},
                                                           {"fetch.wait.max.ms", "fetch.max.wait.ms"},
                                                           {"message.max.bytes", "max.request.size"},
                                                           {"queue.buffering.max.ms", "linger.ms"},
                                                           {"sasl.mechanisms", "sasl.mechanism"},
                                                           {"ssl.ca.location", "ssl.truststore.location"},
                                                           {"ssl.ca.pem", "ssl.truststore.certificates"},
                                                           {"ssl.certificate.pem", "ssl.keystore.certificate.chain"},
                                                           {"ssl.key.pem", "ssl.keystore.key"}};

// Storm's spout assigns the partitions itself, and joins no group. The rest can only repeat what is set anyway.
const std::set<std::string_view> left_out{
    "heartbeat.interval.ms", "max.poll.interval.ms", "session.timeout.ms", "partition.assignment.strategy", "acks",
    "enable.auto.commit",    "enable.idempotence"};

constexpr std::string_view serialization = "org.apache.kafka.common.serialization.";

class Translation {
 public:
  explicit Translation(const WrittenComponent& component) : component_(component) {}

  Json translate(Section client) {
    properties_["bootstrap.servers"] = brokers();
    if (client == Section::spouts) {
      properties_["group.id"] = text_of(*component_.node.find("group"));
      properties_["isolation.level"] = "read_committed";
      for (const char* part : {"key.deserializer", "value.deserializer"})
        properties_[part] = fmt::format("{}StringDeserializer", serialization);
    } else {
      properties_["acks"] = "all";
      properties_["enable.idempotence"] = "true";
      for (const char* part : {"key.serializer", "value.serializer"})
        properties_[part] = fmt::format("{}StringSerializer", serialization);
    }
    if (const Node* config = component_.node.find("config")) add_config(*config);
    if (!has_references_) return properties_;
    if (has_lookalike_)
      component_.refuse("config", R"(has "${" in a value, which Kafka's Java client would take for a reference; )"
                                  "give that value through the environment too");
    properties_["config.providers"] = "env";
    properties_["config.providers.env.class"] = "org.apache.kafka.common.config.provider.EnvVarConfigProvider";
    return properties_;
  }

 private:
  using Escape = std::string (*)(const std::string&);

  std::string text_of(const Node& node, Escape escape = nullptr) {
    if (!node.is(Type::text)) return node.spelling.value_or(to_json(node.number));
    has_references_ |= node.secret;
    return with_references(node, [&](const std::string& literal, bool /*is_last*/) {
      has_lookalike_ |= boost::contains(literal, "${");
      return escape != nullptr ? escape(literal) : literal;
    });
  }

  std::string brokers() {
    const Node* written = component_.node.find("brokers");
    if (written == nullptr || !holds_secret(*written))
      return boost::join(component_.plan.options.texts("brokers"), ",");
    if (written->text.starts_with('['))
      component_.refuse("brokers", "takes a JSON list of brokers from the environment; separate them with commas");
    if (written->secret) return text_of(*written);
    std::vector<std::string> each;
    each.reserve(written->children.size());
    for (const Node& broker : written->children) each.push_back(text_of(broker));
    return boost::join(each, ",");
  }

  void add_config(const Node& config) {
    if (config.secret)
      return component_.refuse("config", R"(takes all of "config" from the environment; write the object out, with )"
                                         "${env:NAME} for its values");
    if (config.is(Type::text)) return add_config(*parse_fragment(config.text, config));
    for (const Node& property : config.children) {
      const std::string_view name = renamed.contains(property.key) ? renamed.at(property.key) : property.key;
      if (renamed.contains(property.key) || same_in_java.contains(name))
        properties_[name] = text_of(property);
      else if (!left_out.contains(name) && name != "sasl.username" && name != "sasl.password")
        refuse_property(property);
      for (const std::string_view store : {"ssl.truststore.", "ssl.keystore."})
        if (name.starts_with(store)) properties_[fmt::format("{}type", store)] = "PEM";
    }
    if (properties_.value("ssl.endpoint.identification.algorithm", "") == "none")
      properties_["ssl.endpoint.identification.algorithm"] = "";
    if (config.find("sasl.username") != nullptr || properties_.contains("sasl.mechanism")) add_login(config);
  }

  void refuse_property(const Node& property) {
    const bool is_key_file = property.key == "ssl.key.location" || property.key == "ssl.certificate.location";
    component_.refuse("config", fmt::format("sets {}, for which no counterpart in Kafka's Java client is known; {}",
                                            preview(property.key),
                                            is_key_file ? R"(use "ssl.key.pem" and "ssl.certificate.pem")"
                                                        : "remove it, and set Java's own in the written file"));
  }

  void add_login(const Node& config) {
    const std::string mechanism = properties_.value("sasl.mechanism", "");
    const Node* user = config.find("sasl.username");
    const Node* password = config.find("sasl.password");
    if ((mechanism != "PLAIN" && !mechanism.starts_with("SCRAM-")) || user == nullptr || password == nullptr)
      return component_.refuse("config",
                               R"(has a login that cannot be translated; write "sasl.mechanism" out as PLAIN )"
                               R"(or SCRAM-..., with "sasl.username" and "sasl.password")");
    properties_["sasl.jaas.config"] =
        fmt::format(R"(org.apache.kafka.common.security.{}LoginModule required username="{}" password="{}";)",
                    mechanism == "PLAIN" ? "plain.Plain" : "scram.Scram", in_login(*user), in_login(*password));
  }

  // The client puts a variable's value between the quotes as it is.
  std::string in_login(const Node& node) {
    for (const Variable& variable : node.variables)
      if (node.text.substr(variable.start, variable.size).find_first_of("\"\\\n") != std::string::npos)
        component_.refuse("config", fmt::format("takes {} from a variable with a quote, a backslash or a line feed in "
                                                "it, which Kafka's Java client would misread; choose another",
                                                preview(node.key)));
    return text_of(node, [](const std::string& literal) {
      const std::string json = to_json(literal);
      return json.substr(1, json.size() - 2);
    });
  }

  const WrittenComponent& component_;
  Json properties_;
  bool has_references_ = false;
  bool has_lookalike_ = false;
};

}  // namespace

Json kafka_properties(const WrittenComponent& component, Section client) {
  return Translation(component).translate(client);
}

}  // namespace stormlite::storm
