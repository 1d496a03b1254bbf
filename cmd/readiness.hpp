// Tells a service manager that the topology runs, as sd_notify(3) describes. That is one datagram, whereas linking
// libsystemd would slow the start of every command.
#pragma once

#include <string>

namespace stormlite {

class Readiness {
 public:
  // Takes $NOTIFY_SOCKET out of the environment, so that no component's process speaks for the service.
  Readiness();

  // Only the first call does anything, and only under a service manager. A failure is printed, and the run goes on.
  void announce();

 private:
  std::string socket_;
};

}  // namespace stormlite
