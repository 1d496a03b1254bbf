#pragma once

#include "runtime/topology/load.hpp"
#include "tests/catch.hpp"

namespace stormlite::test {

// A topology with the spout "s", which emits a and b, and these members of "bolts" and of the top level.
inline std::string with_bolts(const std::string& bolts, const std::string& more = "") {
  return R"({"name": "t", "spouts": {"s": {"type": "source"}}, "bolts": {)" + bolts + "}" +
         (more.empty() ? "" : ", " + more) + "}";
}

Topology parse(const std::string& text, const Overrides& overrides = {});
// The lines of the error, which there must be.
std::vector<std::string> mistakes_in(const std::string& text, const Overrides& overrides = {});
// Checks that there is exactly one mistake, with these words in it.
void check_refused(const std::string& text, const std::string& words, const Overrides& overrides = {});

}  // namespace stormlite::test
