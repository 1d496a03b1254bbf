#pragma once

#include "runtime/components/kafka/client.hpp"
#include "runtime/sdk/spout.hpp"
#include "runtime/tuple/json_reader.hpp"

namespace stormlite::kafka {

// Turns Kafka's records into tuples: the fields of "metadata", then the value or the "outputs" taken from it.
class RecordFormat {
 public:
  explicit RecordFormat(const Options& options);

  static std::vector<OptionSpec> options();
  static Stream describe(const Proposal& proposal);
  // What comes before the offset in a record's place, as in "orders[3]@120".
  static std::string place_prefix(std::string_view topic, int32_t partition);

  // Emits the record, or makes a dead letter of it and returns false.
  bool emit(const rd_kafka_message_t& record, std::string_view topic, SpoutOutput& out);

 private:
  enum class Part : uint8_t { topic, partition, offset, key, timestamp, headers };

  void decode(const rd_kafka_message_t& record, std::string_view topic);
  Value part_of(const rd_kafka_message_t& record, std::string_view topic, Part part);
  Value headers_of(const rd_kafka_message_t& record);
  Value content(const void* data, size_t size) const;

  std::vector<Part> metadata_;
  bool as_bytes_;
  std::optional<JsonReader> whole_json_;
  std::optional<JsonFieldReader> json_fields_;
  std::vector<Value> values_;
  TupleBuilder json_;
  TupleBuilder headers_;
};

}  // namespace stormlite::kafka
