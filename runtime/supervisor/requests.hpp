// The JSON of the command socket, other than the status. supervise.hpp lists the commands.
#pragma once

#include "runtime/coordination/traces.hpp"

namespace stormlite {

struct Request {
  std::string command;
  std::string task;
  std::string component;
  bool now = false;
  double rate = 1;
  std::string field;
  std::optional<std::string> match;
  std::string key;  // encoded values
  std::map<std::string, int64_t> parallelism;
};

// Throws Error if it is not one.
Request parse_request(std::string_view line);

std::string error_json(std::string_view error);
std::string trace_json(const Trace& trace, const Layout& layout);
std::string tapped_json(const report::Tapped& tapped, const Layout& layout);
std::string state_json(const report::State& state, const Layout& layout);

}  // namespace stormlite
