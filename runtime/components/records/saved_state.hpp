#pragma once

#include "runtime/sdk/state_format.hpp"

namespace stormlite::records {

// Of all that the spouts which read records store, a Cursor being a part of each.
inline constexpr StateFormat state_format{.version = 2};

}  // namespace stormlite::records
