#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "runtime/components/kafka/client.hpp"
#include "runtime/components/publishing/destination.hpp"
#include "runtime/components/publishing/row_format.hpp"
#include "runtime/sdk/fields.hpp"

namespace stormlite::kafka {
namespace {

constexpr int flush_timeout_ms = 1000;

// Murmur2 puts a key where Java's clients put it.
const Properties producer_defaults = {{"partitioner", "murmur2_random"}, {"topic.metadata.propagation.max.ms", "2000"}};
// librdkafka resends without end, in order, and the broker drops what it has had before.
const Properties producer_fixed = {
    {"enable.idempotence", "true"}, {"acks", "all"}, {"message.timeout.ms", "0"}, {"retries", "2147483647"}};

bool blames_record(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
         error == RD_KAFKA_RESP_ERR_INVALID_RECORD || error == RD_KAFKA_RESP_ERR_INVALID_MSG;
}

// The keys and values of one batch's rows.
class Records {
 public:
  explicit Records(const TaskInfo& task) : json_(task.inputs) {
    for (const InputStream& input : task.inputs) {
      if (task.options.has("key")) key_fields_.push_back(input.position_of(task.options.text("key")));
      if (task.options.has("value")) value_fields_.push_back(input.position_of(task.options.text("value")));
    }
  }

  void encode(std::span<const Row> rows) {
    bytes_.clear();
    bytes_.put('\0');  // so that no extent but a null one starts at 0
    records_.clear();
    for (const Row& row : rows) {
      const Extent key = key_fields_.empty() ? Extent() : append_field(row.values[key_fields_[row.stream]]);
      records_.push_back(
          {key, value_fields_.empty() ? append_object(row) : append_field(row.values[value_fields_[row.stream]])});
    }
  }

  // Its opaque pointer is the row's position.
  rd_kafka_message_t message(size_t row) {
    const auto& [key, value] = records_[row];
    return {.payload = address_of(value),
            .len = value.size,
            .key = address_of(key),
            .key_len = key.size,
            ._private = std::bit_cast<void*>(row)};
  }

 private:
  struct Extent {
    size_t start = 0;
    size_t size = 0;
  };
  struct Record {
    Extent key;
    Extent value;
  };

  Extent append_field(Value value) {
    if (value.is(Type::null)) return {};
    const size_t start = bytes_.size();
    append_plain(bytes_, value);
    return {start, bytes_.size() - start};
  }
  Extent append_object(const Row& row) {
    const size_t start = bytes_.size();
    json_.append(bytes_, row.stream, row.values);
    return {start, bytes_.size() - start};
  }
  void* address_of(Extent extent) { return extent.start == 0 ? nullptr : bytes_.data() + extent.start; }

  JsonRows json_;
  std::vector<size_t> key_fields_;  // one for each input; none without the option
  std::vector<size_t> value_fields_;
  Buffer bytes_;
  std::vector<Record> records_;
};

// Sends some rows at a time, and finds out which of them failed.
class Producer : public Client {
 public:
  using Failures = std::map<size_t, rd_kafka_resp_err_t>;  // by row

  explicit Producer(const Options& options)
      : Client(RD_KAFKA_PRODUCER, options, producer_defaults, producer_fixed, set_callbacks),
        topic_(rd_kafka_topic_new(get(), options.text("topic").c_str(), nullptr)) {
    if (!topic_) throw Error(fmt::format("cannot use the Kafka topic: {}", rd_kafka_err2str(rd_kafka_last_error())));
  }

  // The records are not copied, and must stay as they are until wait() has returned.
  void send(Records& records, std::span<const size_t> rows) {
    messages_.clear();
    for (const size_t row : rows) messages_.push_back(records.message(row));
    rd_kafka_produce_batch(topic_.get(), RD_KAFKA_PARTITION_UA, 0, messages_.data(), static_cast<int>(rows.size()));
    for (const rd_kafka_message_t& message : messages_) note(message);
  }

  // After Unavailable, the records are under way still.
  Failures wait() {
    if (rd_kafka_flush(get(), flush_timeout_ms) != RD_KAFKA_RESP_ERR_NO_ERROR)
      throw Unavailable(trouble().empty() ? "waiting for Kafka to take the records" : trouble());
    clear_trouble();
    return std::exchange(failures_, {});
  }

 private:
  static void set_callbacks(rd_kafka_conf_t* config) {
    rd_kafka_conf_set_dr_msg_cb(config, [](rd_kafka_t* handle, const rd_kafka_message_t* message, void* /*opaque*/) {
      static_cast<Producer&>(of(handle)).note(*message);
    });
  }
  void note(const rd_kafka_message_t& message) {
    if (message.err) failures_[std::bit_cast<size_t>(message._private)] = message.err;
  }

  Owned<rd_kafka_topic_t> topic_;
  std::vector<rd_kafka_message_t> messages_;
  Failures failures_;
};

class KafkaSink final : public Destination {
 public:
  explicit KafkaSink(const TaskInfo& task)
      : options_(task.options), records_(task), producer_(std::in_place, options_) {}

  Traits traits() const override { return {.name = "Kafka", .batch_bytes = size_t{4} << 20, .batch_rows = 50'000}; }

  // A batch that comes again goes on where it stood, so that an outage repeats nothing.
  void publish(Batch& batch) override {
    if (std::exchange(batch_, batch.id()) != batch.id()) begin(batch);
    while (!parcels_.empty()) {
      if (!std::exchange(under_way_, true)) producer_->send(records_, parcels_.back());
      const Producer::Failures failures = producer_->wait();
      under_way_ = false;
      deal_with(failures);
    }
    for (const auto& [row, error] : refused_)
      batch.reject(batch.rows()[row], fmt::format("Kafka refused the record: {}", rd_kafka_err2str(error)));
  }

 private:
  void begin(const Batch& batch) {
    records_.encode(batch.rows());
    std::vector<size_t>& all = parcels_.emplace_back(batch.rows().size());
    std::iota(all.begin(), all.end(), 0);
    refused_.clear();
  }

  void deal_with(const Producer::Failures& failures) {
    const bool was_alone = parcels_.back().size() == 1;
    parcels_.pop_back();
    if (failures.empty()) return;
    std::vector<size_t> rows;
    for (const auto& [row, error] : failures) rows.push_back(row);

    const auto outage = std::ranges::find_if(failures, [](const auto& each) { return !blames_record(each.second); });
    if (outage != failures.end()) {
      parcels_.push_back(std::move(rows));
      const std::string fatal = producer_->fatal_error();
      if (!fatal.empty()) producer_.emplace(options_);
      throw Unavailable(fmt::format("waiting for the Kafka topic {}: {}", options_.text("topic"),
                                    fatal.empty() ? rd_kafka_err2str(outage->second) : fatal));
    }
    if (was_alone) return refused_.insert(failures.begin(), failures.end());
    // The broker refuses a whole request for one bad record, so the suspects are halved until it stands alone.
    const auto middle = rows.begin() + std::ssize(rows) / 2;
    parcels_.emplace_back(middle, rows.end());
    if (middle != rows.begin()) parcels_.emplace_back(rows.begin(), middle);
  }

  Options options_;
  Records records_;
  std::optional<Producer> producer_;
  std::optional<BatchId> batch_;
  std::vector<std::vector<size_t>> parcels_;  // rows to send together; the last goes next
  bool under_way_ = false;
  Producer::Failures refused_;
};

Shape describe_sink(const Proposal& proposal) {
  check_topic_name(proposal, proposal.options.text("topic"));
  Properties fixed = producer_fixed;
  fixed["transactional.id"] = "";
  check_config(proposal, fixed);
  for (const char* option : {"key", "value"}) {
    if (!proposal.options.has(option)) continue;
    check_option(proposal, option, [&] {
      for (const InputStream& input : proposal.inputs) input.position_of(proposal.options.text(option));
    });
  }
  return {.role = Role::committing_bolt, .inexact_reason = "a kill can repeat the batch that was being sent"};
}

const Registration sink_registration(
    {.name = "kafka",
     .section = Section::bolts,
     .summary = "Writes each tuple to a Kafka topic",
     .options = with_client_options(
         {{.name = "topic", .kind = OptionKind::text, .help = "The topic to write to", .required = true},
          {.name = "key", .kind = OptionKind::text, .help = "The field that is the record's key"},
          {.name = "value",
           .kind = OptionKind::text,
           .help = "The field that is the record's value; without it, the whole tuple as a JSON object"}}),
     .describe = describe_sink,
     .create = publish_to<KafkaSink>});

}  // namespace
}  // namespace stormlite::kafka
