#pragma once

#include "runtime/sdk/context.hpp"

namespace stormlite::shell {

// The first message to a child, as JSON.
std::string handshake(const TaskInfo& info, const std::filesystem::path& pid_folder);

// Whether that gives the child other names than its inputs' fields have.
bool renames_fields(const Options& options, std::span<const InputStream> inputs);

// From "tick", or else from Storm's setting in "conf".
std::optional<Duration> tick_of(const Options& options);

// An integer if it can be, as in Storm.
Value in_seconds(Duration time);

}  // namespace stormlite::shell
