#pragma once

#include "runtime/storm/host/host_context.hpp"

namespace stormlite::storm {

// Each makes the component, and returns once the parent has left.
void host_bolt(HostContext& context);
void host_spout(HostContext& context);

}  // namespace stormlite::storm
