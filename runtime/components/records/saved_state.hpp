#pragma once

#include "runtime/tuple/pack.hpp"

namespace stormlite::records {

// Of all that the spouts which read records store, a Cursor being a part of each.
inline constexpr int64_t state_version = 1;

template <class T>
std::string versioned(const T& state) {
  return packed(state_version) + packed(state);
}

template <class T>
T from_versioned(std::string_view bytes) {
  Reader reader(bytes);
  if (unpack<int64_t>(reader) != state_version)
    throw Error("the spout's position was saved by another version of stormlite; start again with --fresh");
  return unpacked<T>(reader.rest());
}

}  // namespace stormlite::records
