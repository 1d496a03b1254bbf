#include "runtime/components/kafka/client.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite::kafka {
namespace {

using ErrorText = std::array<char, 512>;

constexpr size_t longest_topic_name = 249;

// Other spellings of properties that may be fixed.
const Properties aliases = {{"metadata.broker.list", "bootstrap.servers"},
                            {"delivery.timeout.ms", "message.timeout.ms"},
                            {"request.required.acks", "acks"},
                            {"message.send.max.retries", "retries"}};

Properties users_properties(const Options& options) {
  Properties properties;
  if (options.has("config"))
    for_each_member(options.value("config"), [&](std::string_view name, Value value) {
      properties[std::string(name)] = value.is(Type::text) ? std::string(value.text()) : to_json(value);
    });
  return properties;
}

void set_property(rd_kafka_conf_t* config, const std::string& name, const std::string& value) {
  ErrorText error{};
  if (rd_kafka_conf_set(config, name.c_str(), value.c_str(), error.data(), error.size()) != RD_KAFKA_CONF_OK)
    throw Error(fmt::format("librdkafka says: {}", error.data()));
}

}  // namespace

std::vector<OptionSpec> with_client_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(), {.name = "brokers",
                           .kind = OptionKind::texts,
                           .help = "The brokers to ask first, as host:port",
                           .default_json = R"(["127.0.0.1:9092"])"});
  own.push_back({.name = "config",
                 .kind = OptionKind::object,
                 .help = R"(librdkafka's own properties, such as {"security.protocol": "sasl_ssl"})"});
  return own;
}

void check_config(const Proposal& proposal, const Properties& fixed) {
  if (proposal.options.texts("brokers").empty()) proposal.mistake("brokers", "name at least one broker, as host:port");
  const Owned<rd_kafka_conf_t> config(rd_kafka_conf_new());
  for (const auto& [name, value] : users_properties(proposal.options)) {
    const std::string& main_name = aliases.contains(name) ? aliases.at(name) : name;
    const auto ours = fixed.find(main_name);
    try {
      if (main_name == "bootstrap.servers") throw Error(R"(give the brokers in the option "brokers")");
      if (main_name == "group.id") throw Error(R"(give a spout's group in the option "group")");
      if (main_name == "auto.offset.reset") throw Error(R"(use the spout's option "start" for "auto.offset.reset")");
      if (ours != fixed.end() && ours->second != value)
        throw Error(fmt::format(R"(remove "{}": stormlite sets it so that no record is lost or repeated)", name));
      if (name == "partition.assignment.strategy" && value.find("cooperative") != std::string::npos)
        throw Error(R"(cooperative rebalancing is not supported: use "range" or "roundrobin")");
      set_property(config.get(), name, value);
    } catch (const Error& error) {
      proposal.mistake("config", error.what());
    }
  }
}

void check_topic_name(const Proposal& proposal, const std::string& topic) {
  const auto is_legal = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  if (topic.empty() || topic.size() > longest_topic_name || !std::ranges::all_of(topic, is_legal))
    proposal.mistake("topic", fmt::format("{} is not a topic's name, which is 1 to {} letters, digits, '.', '_' or '-'",
                                          preview(topic), longest_topic_name));
}

Client::Client(rd_kafka_type_t type, const Options& options, const Properties& defaults, const Properties& fixed,
               void (*prepare)(rd_kafka_conf_t*), std::function<void()> wake)
    : wake_(std::move(wake)) {
  const Properties common = {{"bootstrap.servers", fmt::to_string(fmt::join(options.texts("brokers"), ","))},
                             {"client.id", "stormlite"},
                             {"reconnect.backoff.max.ms", "1000"},
                             {"socket.keepalive.enable", "true"},
                             {"socket.nagle.disable", "true"},
                             // How soon a new topic or partition is found.
                             {"topic.metadata.refresh.interval.ms", "5000"}};
  Owned<rd_kafka_conf_t> config(rd_kafka_conf_new());
  for (const Properties& layer : {common, defaults, users_properties(options), fixed})
    for (const auto& [name, value] : layer) set_property(config.get(), name, value);
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_error_cb(config.get(), [](rd_kafka_t* handle, int error, const char* reason, void* /*opaque*/) {
    of(handle).note_trouble(static_cast<rd_kafka_resp_err_t>(error), reason);
  });
  prepare(config.get());

  ErrorText error{};
  handle_.reset(rd_kafka_new(type, config.get(), error.data(), error.size()));
  if (!handle_) throw Error(fmt::format("librdkafka cannot start: {}", error.data()));
  std::ignore = config.release();  // the client owns it now
}

Client::~Client() {
  for (const auto& queue : queues_) rd_kafka_queue_cb_event_enable(queue.get(), nullptr, nullptr);
}

rd_kafka_queue_t* Client::watch(rd_kafka_queue_t* queue) {
  queues_.emplace_back(queue);
  rd_kafka_queue_cb_event_enable(queue, [](rd_kafka_t* handle, void* /*opaque*/) { of(handle).wake_(); }, nullptr);
  return queue;
}

void Client::note_trouble(rd_kafka_resp_err_t error, std::string_view reason) {
  // These follow an error that says more, such as a refused connection or password.
  const bool is_vague = error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || error == RD_KAFKA_RESP_ERR__TIMED_OUT;
  if (!is_vague || trouble_.empty()) trouble_ = fmt::format("waiting for Kafka: {}", reason);
}

std::string Client::fatal_error() const {
  ErrorText error{};
  rd_kafka_fatal_error(get(), error.data(), error.size());
  return error.data();
}

}  // namespace stormlite::kafka
