#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite {

// The shape of a plain bolt that emits its inputs as they are, which must therefore all have the same fields.
Shape pass_on_shape(const Proposal& proposal);

}  // namespace stormlite
