// Storm's Kafka spout and bolt deal in fixed fields of text. These two bolts stand between them and the rest, so that
// the topology sees and writes what stormlite's own would. Only a host knows them.
#pragma once

#include <string>
#include <vector>

namespace stormlite::storm {

// What Storm's spout emits, and what its bolt reads.
inline const std::vector<std::string> kafka_spout_fields{"topic", "partition", "offset", "key", "value"};
inline const std::vector<std::string> kafka_record_fields{"key", "message"};

// Each takes these options of the `kafka` spout or sink.
inline constexpr std::string_view from_kafka_type = "from_kafka";
inline const std::vector<std::string> from_kafka_options{"format", "metadata", "outputs"};
inline constexpr std::string_view to_kafka_type = "to_kafka";
inline const std::vector<std::string> to_kafka_options{"key", "value"};

void register_kafka_adapters();

}  // namespace stormlite::storm
