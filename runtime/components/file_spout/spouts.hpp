#pragma once

#include "runtime/sdk/spout.hpp"

namespace stormlite::files {

// Reads the files that matched at the start, each once, and ends.
std::unique_ptr<Spout> make_finite_spout(Context& context);
// Reads them as they grow, are rotated and appear, and never ends.
std::unique_ptr<Spout> make_follow_spout(Context& context);

}  // namespace stormlite::files
