#pragma once

#include <nlohmann/json.hpp>

namespace stormlite::storm {

using Json = nlohmann::ordered_json;

// An object as YAML for Flux, which reads it in the platform's encoding, and replaces each ${...} before it parses.
// So the result is ASCII and has no "${", which no YAML library offers. Throws Json::exception at text not in UTF-8.
std::string to_yaml(const Json& object);

}  // namespace stormlite::storm
