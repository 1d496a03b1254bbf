#pragma once

#include "runtime/sdk/types.hpp"

namespace stormlite {

// A Restart whose cause looks like a bug in the component, and not like an outage. If it comes back unchanged, with no
// record to blame and no progress, a finite input fails without waiting for give_up_after.
class Defect : public Restart {
 public:
  explicit Defect(const std::string& why) : Restart(why) {}
};

}  // namespace stormlite
