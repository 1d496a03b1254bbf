#pragma once

#include "runtime/topology/topology.hpp"

namespace stormlite {

// The same topology with other numbers of tasks, by component name. Throws Error if that would change its results.
Topology rebalanced(Topology topology, const std::map<std::string, int64_t>& parallelism);

}  // namespace stormlite
