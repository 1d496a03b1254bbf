// What `tap` and `trace` share: a rate, a count, and a stream of lines from the supervisor.
#pragma once

#include <functional>

#include "cmd/verb.hpp"
#include "runtime/run/run_folder.hpp"

namespace stormlite {

// --rate and --count, followed by `more`. `things` is what the verb shows, in the plural.
std::vector<Parameter> stream_parameters(const std::string& things, int usual_rate, const std::vector<Parameter>& more);
int64_t rate_from(const Arguments& arguments, int usual_rate);

// Calls show() for each line, until --count of them have come or the topology ends.
void follow_stream(const RunFolder& folder, std::string_view request, const Arguments& arguments,
                   const std::function<void(const std::string& line)>& show);

}  // namespace stormlite
