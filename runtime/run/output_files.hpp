// No output is destroyed unasked. A sink without saved state truncates its file, so these checks come before it.
#pragma once

#include "runtime/run/resume.hpp"
#include "runtime/run/run_folder.hpp"

namespace stormlite {

// Throws Refused if a file is in the way. Returns a sentence for each file that will be replaced or added to.
std::vector<std::string> check_output_files(const Topology& topology, const RunFolder& folder, const ResumePlan& plan,
                                            const StartRequest& request);

}  // namespace stormlite
