// Checks the ackers' verdicts against a plain set of outstanding tuples. It knows nothing of XOR or of edges: it sees
// each tuple on its way into a link, and the simulated bolts tell it when they have finished with one.
#pragma once

#include <set>

#include "runtime/task/protocol/control.hpp"
#include "runtime/task/protocol/frame.hpp"

namespace stormlite::simulation {

// A promise that the runtime broke.
struct Violation {
  std::string what;
};

class Auditor {
 public:
  // A delivery is known by the address of its bytes, as frames are never copied here, nor freed.
  using Delivery = const char*;

  void see(Epoch epoch, const Frame& frame, bool from_acker);
  void done(Delivery tuple);
  void object(std::string what);

  // Throws the first Violation, if there was one.
  void check() const;

 private:
  using Attempt = std::pair<Epoch, RootId>;

  void see_tuples(Epoch epoch, const Frame& frame);
  void see_verdict(Attempt attempt, bool complete);

  std::vector<Frame> frames_;
  std::map<Attempt, std::set<Delivery>> outstanding_;
  std::multimap<Delivery, Attempt> attempts_;
  std::map<Attempt, bool> verdicts_;  // true if complete
  std::string first_objection_;
};

}  // namespace stormlite::simulation
