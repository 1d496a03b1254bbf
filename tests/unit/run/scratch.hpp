#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "runtime/tuple/error.hpp"

namespace stormlite {

// A folder for one test.
struct Scratch {
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "stormlite-test-XXXXXX";
    invariant(::mkdtemp(pattern.data()) != nullptr);
    path = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path); }

  std::filesystem::path path;
};

}  // namespace stormlite
