// Answers each connection to the run's Unix socket: one line in, one line out. A client that stalls holds up nothing.
#pragma once

#include <functional>
#include <string>

#include <boost/asio/local/stream_protocol.hpp>

namespace stormlite {

class CommandSocket {
 public:
  using Answer = std::function<std::string(std::string_view line)>;

  CommandSocket(boost::asio::io_context& io, int listening_fd, Answer answer);

 private:
  void accept();

  boost::asio::local::stream_protocol::acceptor acceptor_;
  Answer answer_;
};

}  // namespace stormlite
