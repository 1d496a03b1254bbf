// The options that the components which run users' code have in common.
#pragma once

#include "runtime/sdk/options.hpp"

namespace stormlite {

// "outputs": a list of field names, or an object of such lists by stream. "default" comes first if it is there.
// Empty if the option is absent. Throws Error on anything else.
std::vector<Stream> declared_streams(const Options& options);

// "env": an object of texts and numbers. Throws Error on anything else.
std::map<std::string, std::string> declared_env(const Options& options);

}  // namespace stormlite
