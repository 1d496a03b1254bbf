// For the verbs that take the name of a topology that has been started.
#pragma once

#include "cmd/verb.hpp"
#include "runtime/run/client.hpp"

namespace stormlite {

// NAME, followed by `more`.
std::vector<Parameter> name_parameters(const std::vector<Parameter>& more = {});

// Throws UsageError if there is no such run.
RunFolder folder_from(const Arguments& arguments);

// Sends a request as in supervise.hpp. Throws Error if the topology is not running.
Status command_running(const RunFolder& folder, std::string_view request);

// For a command that has followed a run to its end. Throws Error if the supervisor died.
void require_orderly_end(const RunFolder& folder);

}  // namespace stormlite
