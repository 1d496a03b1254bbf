// Compiled into every plugin. Its Registration takes the place of the executable's, so that a plugin is written like a
// built-in component, and yet hands nothing over before stormlite has checked its version.
#include "runtime/sdk/component_type.hpp"

namespace {

std::vector<stormlite::ComponentType>& registered_types() {
  static std::vector<stormlite::ComponentType> types;
  return types;
}

}  // namespace

stormlite::Registration::Registration(ComponentType type) { registered_types().push_back(std::move(type)); }

extern "C" {

[[gnu::visibility("default")]] const char* stormlite_plugin_version() { return STORMLITE_SDK_VERSION; }

[[gnu::visibility("default")]] const void* stormlite_plugin_types() { return &registered_types(); }
}
