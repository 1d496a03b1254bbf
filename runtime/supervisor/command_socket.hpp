// The run's Unix socket. A client sends one line, and gets one back or a stream of them. One that stalls holds up
// nothing: it loses lines instead.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace boost::asio {
class io_context;
}

namespace stormlite {

// The connection ends when the last owner lets go of it and all is written.
class Client {
 public:
  virtual ~Client() = default;
  virtual void send(std::string_view line) = 0;
  virtual bool has_left() const = 0;
  // It is losing lines, and has yet to read those that it was sent before.
  virtual bool is_behind() const { return false; }
};

using OnRequest = std::function<void(std::string_view line, const std::shared_ptr<Client>& client)>;

// Takes over the descriptor, and serves it for as long as `io` lives.
void serve_commands(boost::asio::io_context& io, int listening_fd, OnRequest on_request);

}  // namespace stormlite
