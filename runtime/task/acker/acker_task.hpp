#pragma once

#include "runtime/task/core/task.hpp"

namespace stormlite {

// The acker: a Ledger for each source, and the clock that times messages out.
std::unique_ptr<Task> make_acker_task(const Site& site, const TaskPlan& plan, const command::Begin& begin);

}  // namespace stormlite
