#pragma once

#include "runtime/coordination/coordinator.hpp"
#include "runtime/coordination/rates.hpp"

namespace stormlite {

// One sentence on what holds the topology back; empty once it has ended.
std::string diagnose(const Layout& layout, Board& board, const Coordinator& coordinator, const Rates& rates,
                     Instant now);

}  // namespace stormlite
