// A run as another process sees it: through its supervisor while it lives, and through its files afterwards.
#pragma once

#include "runtime/run/run_folder.hpp"
#include "runtime/run/status.hpp"
#include "runtime/sdk/types.hpp"

namespace stormlite {

// Takes the run's lock, waiting briefly for the workers of a supervisor that was killed. Throws Refused if it runs.
File take_name(const RunFolder& folder);

bool is_running(const RunFolder& folder);

Status read_status(const RunFolder& folder);
// As its supervisor last wrote it.
Status stored_status(const RunFolder& folder);

// `request` is a line of JSON, as in supervise.hpp. Nothing if the topology is not running. Throws Refused with the
// supervisor's objection, and Error if it does not answer.
std::optional<Status> send_command(const RunFolder& folder, std::string_view request);

// A request whose answer is not a status, or is a stream of lines.
class Exchange {
 public:
  // Throws Error if the topology is not running.
  Exchange(const RunFolder& folder, std::string_view request);

  // Waits for the next line. Nothing at the deadline, or once it has ended. Throws Refused with the objection.
  std::optional<std::string> next_line(Instant deadline = never);
  bool has_ended() const { return ended_; }

 private:
  std::optional<File> connection_;
  std::string unread_;
  bool ended_ = false;
};

// The last status, once every process of the run has gone; nothing at the deadline.
std::optional<Status> wait_for_end(const RunFolder& folder, Instant deadline = never);

}  // namespace stormlite
