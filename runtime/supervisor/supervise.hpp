// The supervisor answers commands on the run folder's socket. A connection sends one line of JSON and gets one back:
// the status, or {"error": "..."}.
//   {"command": "status"}            {"command": "stop", "now": false}      {"command": "pause"}, "unpause"
//   {"command": "kill-worker", "task": "words:1"}                           {"command": "retry"}  (dead letters)
//   {"command": "rebalance", "parallelism": {"counts": 5}}    answered once the new tasks run
//   {"command": "state", "component": "counts", "key": ["the"]}    answered with {"found", "task", "state"}
// These are answered with {"ok": true}, and then a line for each tuple or message (docs/inspecting.md):
//   {"command": "tap", "component": "words", "rate": 10}
//   {"command": "trace", "rate": 1, "from": "lines", "field": "line", "match": "text"}
#pragma once

#include <functional>

#include "runtime/run/run_folder.hpp"
#include "runtime/run/store.hpp"
#include "runtime/topology/topology.hpp"

namespace stormlite {

struct Launch {
  const Topology& topology;
  const RunFolder& folder;
  Store& store;  // holds nothing that this topology cannot resume from
  std::string run_id;
  int lock_fd;   // workers keep it open, so that the name stays taken until the last of them has gone
  int input_fd;  // -1 for none
  int results_fd;
  std::function<void()> on_running;                        // once, when every task has started
  std::function<void(const std::string& json)> on_status;  // if set, a few times a second
  // If set, it hears the answers to this request, which is in force from the first message.
  std::function<void(const std::string& json)> on_trace;
  std::string trace_request = R"({"command": "trace", "rate": 10000, "match": ""})";
  std::function<bool()> has_seen_enough;  // if set, it is asked a few times a second, and true stops the run at once
};

// Runs the topology in this process, which must have one thread, and returns its last status as JSON. SIGINT and
// SIGTERM stop it. A failure, also at the start, is a status with "state": "failed" and an "error".
std::string supervise(const Launch& launch);

}  // namespace stormlite
