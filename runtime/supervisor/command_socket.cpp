#include "runtime/supervisor/command_socket.hpp"

#include <utility>

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>
#include <poll.h>

namespace stormlite {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Unix = asio::local::stream_protocol;

constexpr size_t longest_request = size_t{64} << 10;
constexpr size_t most_unsent_bytes = size_t{1} << 20;

class Conversation final : public Client, public std::enable_shared_from_this<Conversation> {
 public:
  explicit Conversation(Unix::socket socket) : socket_(std::move(socket)), fd_(socket_.native_handle()) {}

  void listen(const OnRequest& on_request) {
    asio::async_read_until(socket_, asio::dynamic_buffer(request_, longest_request), '\n',
                           [self = shared_from_this(), on_request](error_code error, size_t length) {
                             if (!error) on_request(std::string_view(self->request_).substr(0, length), self);
                           });
  }

  void send(std::string_view line) override {
    if (waiting_.size() > most_unsent_bytes) {
      ++dropped_;
      return;
    }
    if (dropped_ > 0) waiting_ += fmt::format("{{\"dropped\":{}}}\n", std::exchange(dropped_, 0));
    waiting_.append(line).push_back('\n');
    if (writing_.empty()) write();
  }

  bool is_behind() const override { return dropped_ > 0 && waiting_.size() > most_unsent_bytes; }

  bool has_left() const override {
    pollfd hung_up{fd_, 0, 0};
    return poll(&hung_up, 1, 0) != 0;
  }

 private:
  void write() {
    writing_ = std::exchange(waiting_, {});
    if (writing_.empty()) return;
    asio::async_write(socket_, asio::buffer(writing_), [self = shared_from_this()](error_code error, size_t /*bytes*/) {
      if (!error) self->write();
    });
  }

  Unix::socket socket_;
  int fd_;
  std::string request_;
  std::string writing_;
  std::string waiting_;
  uint64_t dropped_ = 0;
};

void accept_clients(const std::shared_ptr<Unix::acceptor>& acceptor, OnRequest on_request) {
  acceptor->async_accept([acceptor, on_request = std::move(on_request)](error_code error, Unix::socket socket) {
    if (!error) std::make_shared<Conversation>(std::move(socket))->listen(on_request);
    accept_clients(acceptor, on_request);
  });
}

}  // namespace

void serve_commands(asio::io_context& io, int listening_fd, OnRequest on_request) {
  accept_clients(std::make_shared<Unix::acceptor>(io, Unix(), listening_fd), std::move(on_request));
}

}  // namespace stormlite
