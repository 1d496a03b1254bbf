#include "cmd/web/http_server.hpp"

#include <csignal>
#include <semaphore>
#include <thread>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "runtime/run/run_folder.hpp"

namespace stormlite::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr ptrdiff_t most_connections = 128;
constexpr auto client_patience = 10s;

// Should a record ever be taken for markup, the browser would neither run it nor fetch anything for it.
constexpr std::string_view fixed_headers =
    "Content-Security-Policy: default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cache-Control: no-store\r\n"
    "Connection: close\r\n";

asio::ip::address ip_of(const Address& address) {
  error_code error;
  auto ip = asio::ip::make_address(address.host == "localhost" ? Address().host : address.host, error);
  if (error) throw Refused(fmt::format("\"{}\" is not an IP address, such as 127.0.0.1 or 0.0.0.0", address.host));
  return ip;
}

Response respond(const http::request_header<>& header, const Handler& handler) {
  const auto url = boost::urls::parse_origin_form(header.target());
  if (!url) return {400, "the path is malformed\n"};
  Request request{.method = header.method_string(),
                  .path = url->path(),
                  .host = header[http::field::host],
                  .origin = header[http::field::origin],
                  .authorization = header[http::field::authorization]};
  for (const auto& parameter : url->params()) request.query[parameter.key] = parameter.value;
  try {
    return handler(std::move(request));
  } catch (const Refused& refusal) {
    return {409, refusal.what()};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

// Only asynchronous operations can time out, so each is started and then run to its end.
class Connection {
 public:
  tcp::socket& socket() { return stream_.socket(); }

  void answer(const Handler& handler) {
    boost::beast::flat_buffer buffer;
    http::request_parser<http::empty_body> parser;
    const error_code error = finish([&](auto done) { http::async_read(stream_, buffer, parser, done); });
    const Response response = error ? Response{400, "expected an HTTP request of up to 8 KiB, with no body\n"}
                                    : respond(parser.get(), handler);
    send(fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}{}{}\r\n", response.status,
                     std::string_view(http::obsolete_reason(http::int_to_status(response.status))), response.type,
                     response.stream ? "" : fmt::format("Content-Length: {}\r\n", response.body.size()),
                     response.status == 401 ? "WWW-Authenticate: Bearer\r\n" : "",
                     response.location.empty() ? "" : "Location: " + response.location + "\r\n", fixed_headers));
    if (parser.get().method() == http::verb::head) return;
    response.stream ? response.stream([this](std::string_view bytes) { send(bytes); }) : send(response.body);
  }

 private:
  error_code finish(const auto& start) {
    error_code result;
    stream_.expires_after(client_patience);
    start([&](error_code error, size_t) { result = error; });
    io_.restart();
    io_.run();
    return result;
  }

  void send(std::string_view bytes) {
    if (const error_code error = finish([&](auto done) { asio::async_write(stream_, asio::buffer(bytes), done); }))
      throw boost::system::system_error(error);
  }

  asio::io_context io_{1};
  boost::beast::tcp_stream stream_{io_};
};

tcp::acceptor listen_on(asio::io_context& io, const Address& address) {
  try {
    return {io, tcp::endpoint(ip_of(address), address.port)};
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot take port {} of {}: {}", address.port, address.host, error.code().message()));
  }
}

}  // namespace

bool Address::is_loopback() const { return ip_of(*this).is_loopback(); }

void serve(const Address& address, const std::function<void(const std::string&)>& on_listening,
           const Handler& handler) {
  // The server holds nothing that needs saving.
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { std::_Exit(0); });
  asio::io_context io;
  tcp::acceptor acceptor = listen_on(io, address);
  const std::string host = ip_of(address).is_v6() ? "[" + address.host + "]" : address.host;
  on_listening(fmt::format("http://{}:{}", host, acceptor.local_endpoint().port()));

  for (std::counting_semaphore<most_connections> room(most_connections);;) {
    room.acquire();
    try {
      auto connection = std::make_unique<Connection>();
      acceptor.accept(connection->socket());
      std::thread([&, connection = std::move(connection)] {
        try {
          connection->answer(handler);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the client has gone, or its stream has ended
        }
        room.release();
      }).detach();
    } catch (const std::exception&) {
      room.release();
      std::this_thread::sleep_for(100ms);  // for descriptors or threads to come free
    }
  }
}

}  // namespace stormlite::web
