// For the verbs that take a topology file.
#pragma once

#include "cmd/verb.hpp"
#include "runtime/topology/load.hpp"

namespace stormlite {

// FILE, --set and --name, followed by `more`.
std::vector<Parameter> topology_parameters(const std::vector<Parameter>& more = {});

Topology topology_from(const Arguments& arguments, Overrides overrides = {});

}  // namespace stormlite
