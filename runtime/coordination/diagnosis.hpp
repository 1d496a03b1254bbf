#pragma once

#include "runtime/coordination/coordinator.hpp"
#include "runtime/coordination/rates.hpp"

namespace stormlite {

struct Diagnosis {
  std::string sentence;               // on what holds the topology back; empty once it has ended
  std::vector<std::string> culprits;  // the components that it blames
};

Diagnosis diagnose(const Layout& layout, Board& board, const Coordinator& coordinator, const Rates& rates, Instant now);
// What a rebalance is waiting for.
Diagnosis diagnose_rebalance(const Layout& layout, Board& board, const Coordinator& coordinator, const Rates& rates,
                             Instant now);

}  // namespace stormlite
