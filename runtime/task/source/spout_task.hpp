#pragma once

#include "runtime/task/core/task.hpp"

namespace stormlite {

// Runs a spout. If `predecessor` is set, it is this task of the epoch before, whose replaying spout lives on.
std::unique_ptr<Task> make_spout_task(const Site& site, const TaskPlan& plan, const command::Begin& begin,
                                      Task* predecessor);

}  // namespace stormlite
