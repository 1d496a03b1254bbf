#pragma once

#include "runtime/tuple/pack.hpp"

namespace stormlite {

// How a component stores a struct: a version, and then its fields (pack.hpp). Raise the version when they change.
struct StateFormat {
  template <class T>
  std::string write(const T& state) const {
    return packed(version) + packed(state);
  }

  // Throws Error if the bytes are of another version, or are not a T.
  template <class T>
  T read(std::string_view bytes) const {
    Reader reader(bytes);
    if (unpack<int64_t>(reader) != version)
      throw Error("its saved state is from another version of stormlite; start again with --fresh");
    return unpacked<T>(reader.rest());
  }

  int64_t version;
};

}  // namespace stormlite
