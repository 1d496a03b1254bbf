// libFuzzer's way in. It fuzzes the target that $STORMLITE_FUZZ_TARGET names, after writing its seeds into the folder
// $STORMLITE_FUZZ_SEEDS if that is set. With no target, it lists them.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/target.hpp"

namespace {

using stormlite::fuzz::Target;

const Target* chosen = nullptr;

void write_seeds(const std::filesystem::path& folder) {
  create_directories(folder);
  for (int number = 0; const std::string& seed : chosen->seeds())
    std::ofstream(folder / ("seed-" + std::to_string(number++))) << seed;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  const char* name = std::getenv("STORMLITE_FUZZ_TARGET");
  for (const Target& target : stormlite::fuzz::targets())
    if (name != nullptr && target.name == name) chosen = &target;
  if (chosen == nullptr) {
    for (const Target& target : stormlite::fuzz::targets()) std::cout << target.name << '\n';
    std::exit(name == nullptr ? 0 : 2);
  }
  if (const char* folder = std::getenv("STORMLITE_FUZZ_SEEDS")) write_seeds(folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  chosen->accepts({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
