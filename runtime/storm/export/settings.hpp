#pragma once

#include "runtime/storm/export/written_component.hpp"

namespace stormlite::storm {

// Storm's configuration for the topology's settings. Refuses a name or a setting that cannot be written.
Json storm_config(const Topology& topology, const Node& document, Mistakes& mistakes);

}  // namespace stormlite::storm
