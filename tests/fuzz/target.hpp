// A fuzz target is one file in targets/, which ends with
//   const Fuzzed registration({.name = "tuple", ...});
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/tuple/error.hpp"

namespace stormlite::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string name;
  // May refuse the input by throwing Error. Any other exception is a finding, and so is a broken invariant().
  void (*run)(std::string_view input);
  // Inputs that it accepts. Those of binary formats are made by the writers, and so never go stale.
  Inputs (*seeds)();

  bool accepts(std::string_view input) const {
    try {
      run(input);
      return true;
    } catch (const Error&) {
      return false;
    }
  }
};

inline std::vector<Target>& targets() {
  static std::vector<Target> registered;
  return registered;
}

struct Fuzzed {
  explicit Fuzzed(Target target) { targets().push_back(std::move(target)); }
};

// For a step that has no right to refuse, such as reading back what we wrote.
template <class Step>
auto surely(Step step) noexcept {  // NOLINT(bugprone-exception-escape)
  return step();
}

// JSON texts with every type of value, and the edges of each.
inline Inputs json_samples() {
  return {R"({"id": 7, "user": {"name": "Zoë \"Z\"\n\ud83d\ude00", "tags": ["a", null, true]}, "price": -2.5e-3})",
          R"({"id":-9223372036854775808,"user":{"name":"","tags":[]},"price":1e308,"user.name":false})",
          R"({"id": ")" + std::string(130, 'x') + R"(", "price": [[{}], {"a": 0.0}]})"};
}

}  // namespace stormlite::fuzz
