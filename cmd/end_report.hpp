#pragma once

#include "cmd/verb.hpp"
#include "runtime/run/status.hpp"

namespace stormlite {

// Prints how the run ended, and returns the exit code that stands for it.
Exit report_end(const Status& status);

}  // namespace stormlite
