#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite::redis {

// Where a Redis server is, and how to log in.
struct Server {
  std::string host;
  uint16_t port = 0;
  std::string socket;  // a path, in place of host and port
  std::string user;
  std::string password;
  std::string database;

  // Throws Error, which repeats no part of the URL.
  static Server from(const Options& options);
  // For messages.
  std::string name() const;
};

// "url", "password" and "stream", then `own`.
std::vector<OptionSpec> with_server_options(std::vector<OptionSpec> own);
void check_server(const Proposal& proposal);

}  // namespace stormlite::redis
