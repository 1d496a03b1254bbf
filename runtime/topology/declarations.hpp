// The keys of a topology file, other than each type's own options. The loader, the JSON Schema and the reference page
// all come from these.
#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite {

// Names become the names of folders.
inline constexpr size_t max_name_length = 100;

const std::vector<OptionSpec>& topology_keys();
const std::vector<OptionSpec>& setting_keys();
const std::vector<OptionSpec>& input_keys();
// What every component of the section takes, beside its type's options.
std::vector<OptionSpec> common_keys(Section section);

// The types, by name, that take more options than they declare. Each finds the rest from the declared ones, as a
// plugin does in its library, or throws Error.
using MoreOptions = std::function<std::vector<OptionSpec>(Section, const Options& declared)>;
std::map<std::string, MoreOptions>& open_types();

// "spout" or "bolt".
std::string_view name_of(Section section);
// "text", "an integer from 0 to 16", "a duration of at least 10ms"...
std::string describe(const OptionSpec& spec);

}  // namespace stormlite
