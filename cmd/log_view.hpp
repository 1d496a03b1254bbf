// What `events` and `logs` share.
#pragma once

#include "cmd/terminal.hpp"
#include "cmd/verb.hpp"
#include "runtime/run/line_log.hpp"
#include "runtime/run/run_folder.hpp"

namespace stormlite {

// Each gives at least one line.
std::vector<Line> describe_event(const LogLine& event);
std::vector<Line> describe_output(const LogLine& output);

// NAME, --follow and --json.
std::vector<Parameter> log_parameters();

Exit print_log(const Arguments& arguments, std::filesystem::path (RunFolder::*file)() const,
               std::vector<Line> (*describe)(const LogLine&));

}  // namespace stormlite
