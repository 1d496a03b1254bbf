#pragma once

#include "runtime/task/core/task.hpp"

namespace stormlite {

// Runs a committing bolt. Towards its inputs it is the leaf of their trees; towards its subscribers it is a source.
std::unique_ptr<Task> make_committing_task(const Site& site, const TaskPlan& plan, const command::Begin& begin);

}  // namespace stormlite
