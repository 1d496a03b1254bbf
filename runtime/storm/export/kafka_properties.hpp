#pragma once

#include "runtime/storm/export/written_component.hpp"

namespace stormlite::storm {

// What Kafka's Java client needs in order to act as librdkafka does with the component's options: a consumer for
// Section::spouts, and a producer for Section::bolts. Refuses what has no counterpart. A value from the environment
// stays a reference, which the client resolves on the worker.
Json kafka_properties(const WrittenComponent& component, Section client);

}  // namespace stormlite::storm
