// A status for people to read.
#pragma once

#include "cmd/display/progress_meter.hpp"

namespace stormlite {

// The state's word, in its colour.
Span state_of(const Status& status);

// Sentences are wrapped to `columns`.
std::vector<Line> describe_status(const Status& status, const ProgressMeter& progress, size_t columns);

std::vector<Line> list_statuses(const std::vector<Status>& statuses);

}  // namespace stormlite
