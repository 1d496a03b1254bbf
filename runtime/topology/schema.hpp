#pragma once

#include <string>

namespace stormlite {

// A JSON Schema (draft 7) for topology files, from the declarations of their keys and of the component types.
std::string topology_schema();

}  // namespace stormlite
