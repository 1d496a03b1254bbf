// The type `window` is one of three bolts, as its options choose. Each has a file of its own.
#pragma once

#include "runtime/components/aggregation/panes.hpp"
#include "runtime/components/aggregation/timed_bolt.hpp"

namespace stormlite {

std::unique_ptr<Component> make_time_windows(Context& context);
std::unique_ptr<Component> make_count_windows(Context& context);
std::unique_ptr<Component> make_session_windows(Context& context);

// Windows of time start on multiples of the slide, and windows of records end on them. Throws Error.
Grid grid_of(const Options& options);

// A key's open panes or sessions, each with its start and its aggregates so far.
void show_open(const PooledMap<Time, const Groups::Entry*>& open, Groups& groups, TupleBuilder& members,
               const std::function<void(Time)>& add_start);

}  // namespace stormlite
