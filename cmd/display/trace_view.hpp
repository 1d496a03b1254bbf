#pragma once

#include "cmd/display/terminal.hpp"
#include "cmd/display/trace_story.hpp"

namespace stormlite {

// For each attempt, its tree and then the acker's arithmetic. `bits` is 0 unless the story has been shortened.
std::vector<Line> trace_lines(const TraceStory& story, int bits, size_t columns);

}  // namespace stormlite
