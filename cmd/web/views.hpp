// What the page reads of a run. All of it is safe to call from several threads.
#pragma once

#include <deque>
#include <mutex>

#include "cmd/web/http_server.hpp"
#include "runtime/run/line_log.hpp"
#include "runtime/run/run_folder.hpp"

namespace stormlite::web {

// The names of the topologies that have been started.
Response topologies_view();

// {"now", "stale", "status"}
Response status_view(const RunFolder& folder);

// The oldest few. A record comes as text, since JavaScript would round its 64-bit integers.
Response dead_letters_view(const RunFolder& folder);

// The supervisor's traces, a line each, for a minute or until the client goes.
Response trace_view(const RunFolder& folder, const std::string& match);

// Follows the event logs, so that each line is read once however many pages ask.
class RecentEvents {
 public:
  // {"seen", "events"}: those that have come since an answer that said `seen`.
  Response view(const RunFolder& folder, uint64_t seen);

 private:
  struct Tail {
    LineLogReader reader;
    std::deque<std::string> latest;
    uint64_t seen = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Tail> tails_;
};

}  // namespace stormlite::web
