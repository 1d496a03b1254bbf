// What `submit` and `run` share.
#pragma once

#include "cmd/verb.hpp"
#include "runtime/run/status.hpp"
#include "runtime/supervisor/supervise.hpp"

namespace stormlite {

std::vector<Parameter> start_parameters();
Topology topology_to_start(const Arguments& arguments);
bool uses_type(const Topology& topology, std::string_view component_type);

Exit dry_run(const Topology& topology, const Arguments& arguments);

// Holds the topology's name, and a store that it can start from. Make it in the process that will supervise.
class ReadyRun {
 public:
  ReadyRun(const Topology& topology, const Arguments& arguments);

  const RunFolder& folder() const { return folder_; }
  Launch launch(int input_fd, int results_fd);

 private:
  const Topology& topology_;
  RunFolder folder_;
  File lock_;
  Store store_;
};

// Also when the supervisor cannot even be set up, the cause is in the status and in the status file.
Status supervise_to_end(const Launch& launch);

}  // namespace stormlite
