#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite {

// Loads a plugin's library for good, and returns the type that the options "library" and "component" name. This runs
// the library's code. Throws Error.
const ComponentType& load_plugin(Section section, const Options& options);

}  // namespace stormlite
