// A supervisor's status, as the commands read it. Times are in seconds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stormlite {

struct Status {
  struct Messages {
    uint64_t emitted, acked, failed, timed_out, replayed, dead, pending;
  };
  struct Checkpoint {
    uint64_t id;
    double age, duration;
  };
  struct Recovery {
    double seconds;
    bool rollback;
  };
  struct Worker {
    std::optional<int> pid;
    std::vector<std::string> tasks;
    uint64_t restarts;
  };
  struct Latency {
    double p50, p99;
  };
  struct Component {
    std::string name, type, role;
    uint64_t tasks, executed, emitted, failed, queued_bytes, held;
    double executed_rate, emitted_rate, busy;
    std::optional<Latency> latency, recent_latency;
    std::string last_error, obstacle;
    std::map<std::string, int64_t> gauges;
  };

  static Status parse(std::string_view json);
  // The JSON of a run of which nothing more is known.
  static std::string blank(const std::string& name, std::string_view state, std::string_view error = {});

  bool is_live() const { return state == "starting" || state == "running" || state == "paused" || state == "draining"; }

  // For a status that its supervisor has left behind.
  Status as_interrupted() const;
  Status with_dead_letters(uint64_t count) const;

  std::string json;  // all of it, on one line
  std::string name, state, error, file, bottleneck;
  std::vector<std::string> bottleneck_components;
  int supervisor_pid = 0;
  double started_at = 0;
  double uptime = 0;
  bool finite = false;
  uint64_t rollbacks = 0;
  uint64_t dead_letters = 0;
  Messages messages{};
  std::optional<Checkpoint> checkpoint;
  std::optional<Recovery> last_recovery;
  std::vector<Worker> workers;
  std::vector<Component> components;
  bool stale = false;  // its supervisor lives but did not answer
};

}  // namespace stormlite
