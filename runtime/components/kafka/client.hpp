// What the Kafka spout and sink share: librdkafka's handles, its configuration, and its errors.
#pragma once

#include <librdkafka/rdkafka.h>

#include "runtime/sdk/component_type.hpp"

namespace stormlite::kafka {

struct Destroy {
  void operator()(rd_kafka_t* client) const { rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }
  void operator()(rd_kafka_conf_t* config) const { rd_kafka_conf_destroy(config); }
  void operator()(rd_kafka_message_t* message) const { rd_kafka_message_destroy(message); }
  void operator()(rd_kafka_queue_t* queue) const { rd_kafka_queue_destroy(queue); }
  void operator()(rd_kafka_topic_t* topic) const { rd_kafka_topic_destroy(topic); }
  void operator()(rd_kafka_topic_partition_list_t* list) const { rd_kafka_topic_partition_list_destroy(list); }
};
template <class Handle>
using Owned = std::unique_ptr<Handle, Destroy>;

// librdkafka's properties, by name.
using Properties = std::map<std::string, std::string>;

// "brokers", then `own`, then "config".
std::vector<OptionSpec> with_client_options(std::vector<OptionSpec> own);
// Reports what librdkafka refuses in "config", and any of the `fixed` properties, on which our guarantees rest.
void check_config(const Proposal& proposal, const Properties& fixed);
void check_topic_name(const Proposal& proposal, const std::string& topic);

// A producer or a consumer. Its callbacks run on the thread that polls it, and find a derived class through of().
class Client {
 public:
  // The user's "config" overrides `defaults`. `prepare` may set callbacks.
  Client(rd_kafka_type_t type, const Options& options, const Properties& defaults, const Properties& fixed,
         void (*prepare)(rd_kafka_conf_t*), std::function<void()> wake = {});
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  rd_kafka_t* get() const { return handle_.get(); }
  // Calls `wake`, from any thread, whenever the queue stops being empty. Takes over the handle, and returns it.
  rd_kafka_queue_t* watch(rd_kafka_queue_t* queue);

  // The latest error, in words for `status`. Empty if there has been none since clear_trouble().
  const std::string& trouble() const { return trouble_; }
  void note_trouble(rd_kafka_resp_err_t error, std::string_view reason);
  void clear_trouble() { trouble_.clear(); }
  // Empty unless the client has failed for good.
  std::string fatal_error() const;

  // For callbacks: the Client that owns a handle.
  static Client& of(const rd_kafka_t* handle) { return *static_cast<Client*>(rd_kafka_opaque(handle)); }

 private:
  std::function<void()> wake_;
  std::string trouble_;
  Owned<rd_kafka_t> handle_;
  std::vector<Owned<rd_kafka_queue_t>> queues_;
};

}  // namespace stormlite::kafka
