// The common and the combined log format, which nginx and Apache share, with or without a virtual host before them and
// anything after them. This is no pattern, because RE2 is slow at one with so many groups.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace stormlite {

inline constexpr auto access_log_fields = std::to_array<std::string_view>(
    {"client", "user", "time", "method", "path", "query", "protocol", "status", "bytes", "referer", "agent"});

// One for each field. Its data() is null if the line lacks it.
using AccessLogParts = std::array<std::string_view, access_log_fields.size()>;

std::optional<AccessLogParts> split_access_log(std::string_view line);

}  // namespace stormlite
