// What the handshake tells a host to be.
#pragma once

#include "runtime/topology/topology.hpp"

namespace stormlite::storm {

struct Assignment {
  Topology topology;  // the component, after a stand-in for each that it reads from
  TaskInfo info;
  std::filesystem::path pid_folder;
  bool parent_is_storm;  // and not stormlite's own `shell` type
  bool emits_dead_letters;
  size_t max_pending;

  const ComponentPlan& component() const { return topology.components.back(); }
};

// Checks the component as `validate` would. Throws Error.
Assignment read_handshake(std::string_view json);

}  // namespace stormlite::storm
