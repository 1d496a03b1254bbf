// Commands and reports as frames on the socket between the supervisor and a worker.
#pragma once

#include "runtime/task/protocol/control.hpp"

namespace stormlite {

// One checkpoint's changes in one task must fit.
inline constexpr size_t max_control_frame_bytes = UINT32_MAX;

std::shared_ptr<const Buffer> to_frame(const Command& command);
std::shared_ptr<const Buffer> to_frame(const Report& report);
Command command_from(std::string_view frame);
Report report_from(std::string_view frame);

}  // namespace stormlite
