#include "runtime/supervisor/command_socket.hpp"

#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

namespace stormlite {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Unix = asio::local::stream_protocol;

constexpr size_t longest_request = 4096;

struct Conversation {
  Unix::socket socket;
  std::string text;
};

}  // namespace

CommandSocket::CommandSocket(asio::io_context& io, int listening_fd, Answer answer)
    : acceptor_(io, Unix(), listening_fd), answer_(std::move(answer)) {
  accept();
}

void CommandSocket::accept() {
  acceptor_.async_accept([this](error_code accept_error, Unix::socket socket) {
    if (accept_error == asio::error::operation_aborted) return;
    accept();
    if (accept_error) return;
    const auto talk = std::make_shared<Conversation>(std::move(socket));
    asio::async_read_until(talk->socket, asio::dynamic_buffer(talk->text, longest_request), '\n',
                           [this, talk](error_code error, size_t length) {
                             if (error) return;
                             talk->text = answer_(std::string_view(talk->text).substr(0, length)) + '\n';
                             asio::async_write(talk->socket, asio::buffer(talk->text), [talk](error_code, size_t) {});
                           });
  });
}

}  // namespace stormlite
