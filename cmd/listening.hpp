// For the verbs that serve HTTP.
#pragma once

#include <fmt/core.h>

#include "cmd/verb.hpp"
#include "cmd/web/http_server.hpp"

namespace stormlite {

// From --host and --port, where they are given. Port 0 takes a free one.
inline web::Address address_from(const Arguments& arguments) {
  web::Address address;
  if (arguments.has("--host")) address.host = arguments.text("--host");
  if (!arguments.has("--port") || arguments.text("--port") == "0") return address;
  const int64_t port = positive_number("--port", arguments.text("--port"));
  if (port > UINT16_MAX) throw UsageError(fmt::format("--port is at most {}, not {}", UINT16_MAX, port));
  address.port = static_cast<uint16_t>(port);
  return address;
}

}  // namespace stormlite
