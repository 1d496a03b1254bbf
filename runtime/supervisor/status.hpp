// The status that the supervisor answers with, as JSON. docs/commands.md describes it.
#pragma once

#include "runtime/coordination/coordinator.hpp"
#include "runtime/coordination/rates.hpp"

namespace stormlite {

struct StatusSources {
  const Layout& layout;
  Board& board;
  const Coordinator& coordinator;
  const Rates& rates;
  std::function<std::optional<pid_t>(WorkerId)> pid_of;
  Instant started;
  Instant now;
  uint64_t dead_letters;
  bool rebalancing;
};

std::string status_json(const StatusSources& sources);

}  // namespace stormlite
