// Each connection carries one request and has a thread of its own, so that a handler may wait for a supervisor and a
// client that stalls holds up no other.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace stormlite::web {

struct Request {
  std::string method;
  std::string path;  // decoded, like the query
  std::map<std::string, std::string> query;
  std::string host, origin, authorization;

  std::string parameter(const std::string& name) const { return query.contains(name) ? query.at(name) : ""; }
};

struct Response {
  // Throws if the client has gone, or has stopped reading.
  using Send = std::function<void(std::string_view)>;

  unsigned status = 200;
  std::string body;
  std::string_view type = "text/plain; charset=utf-8";
  std::function<void(const Send&)> stream;  // if set, it writes the body
  std::string location;                     // for a redirect
};

struct Address {
  std::string host = "127.0.0.1";
  uint16_t port = 0;  // 0 takes a free one

  // Throws Refused if the host is not an IP address.
  bool is_loopback() const;
};

// A handler's Refused is answered with 409, and any other exception with 500.
using Handler = std::function<Response(Request)>;

// Tells `on_listening` its URL, and serves until SIGINT or SIGTERM, which end the process with success.
[[noreturn]] void serve(const Address& address, const std::function<void(const std::string&)>& on_listening,
                        const Handler& handler);

}  // namespace stormlite::web
