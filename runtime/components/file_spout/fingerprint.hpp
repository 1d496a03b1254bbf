#pragma once

#include "runtime/sdk/file.hpp"

namespace stormlite::files {

// Enough of a file to tell whether it has only grown since.
struct Fingerprint {
  static Fingerprint of(const File& file);
  // How the file differs, such as "shortened"; empty if it does not.
  std::string_view change_in(const File& file) const;

  uint64_t size = 0;
  uint64_t hash = 0;
  int64_t modified = 0;
};

}  // namespace stormlite::files
