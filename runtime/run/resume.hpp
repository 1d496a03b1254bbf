// The rules for what a start keeps of the run before it. State belongs to a component's name, and an edit that would
// make the result wrong is refused. Nothing here touches a file.
#pragma once

#include <set>

#include "runtime/run/manifest.hpp"

namespace stormlite {

struct StartRequest {
  bool fresh = false;
  std::set<std::string> reset;
};

struct EarlierRun {
  Manifest manifest;
  bool has_retries = false;  // dead letters are marked for retry
};

struct ResumePlan {
  bool resumes = false;
  std::string why_not;               // "the last run finished"; empty if there was none
  std::set<std::string> kept;        // the components that get their state back
  std::vector<std::string> dropped;  // on resuming, those whose saved state goes
};

// Throws Refused, with every objection.
ResumePlan plan_resume(const Topology& topology, const EarlierRun& earlier, const StartRequest& request);

}  // namespace stormlite
