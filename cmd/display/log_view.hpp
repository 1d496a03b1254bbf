// The lines of the events and the logs, for people to read.
#pragma once

#include "cmd/display/terminal.hpp"
#include "runtime/run/line_log.hpp"

namespace stormlite {

// Each gives at least one line.
std::vector<Line> describe_event(const LogLine& event);
std::vector<Line> describe_output(const LogLine& output);

}  // namespace stormlite
