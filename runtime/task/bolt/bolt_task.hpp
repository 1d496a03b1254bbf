#pragma once

#include "runtime/task/core/task.hpp"

namespace stormlite {

// Runs a plain bolt: executes its tuples, anchors what it emits, and acks.
std::unique_ptr<Task> make_bolt_task(const Site& site, const TaskPlan& plan);

}  // namespace stormlite
