// A bolt that follows event time must keep all that one source gives ahead of the slowest. When that grows large, the
// bolt names the slowest on the board, and the other spouts upstream of it take in nothing new for the while. What they
// have taken in is still applied, and checkpoints go on.
#pragma once

#include "runtime/task/protocol/board.hpp"

namespace stormlite {

// The bolt that wants this spout task to wait, if any. A spout never waits for a source that it feeds, or for one that
// is waiting for it in turn, and a bolt names no source that has stalled, so no wait can last for ever.
const TaskPlan* bolt_outrun_by(TaskId spout, const Layout& layout, Board& board);

}  // namespace stormlite
