#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

#include "net/secret.hpp"
#include "runtime/components/journal/json_body.hpp"
#include "runtime/components/journal/listener.hpp"

namespace stormlite::journal {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
using namespace std::chrono_literals;

constexpr size_t most_body_bytes = 16 << 20;
constexpr auto request_timeout = 60s;

struct Answer {
  std::string_view status;
  std::string_view headers;
  std::string_view text;
};
constexpr Answer stored{"204 No Content"};
constexpr Answer malformed{"400 Bad Request", "", "this is not an HTTP request, or its header is over 8 KiB\n"};
constexpr Answer no_token{"401 Unauthorized", "WWW-Authenticate: Bearer\r\n", "send Authorization: Bearer TOKEN\n"};
constexpr Answer from_page{"403 Forbidden", "", "web pages may post only to a spout that has a token\n"};
constexpr Answer not_post{"405 Method Not Allowed", "Allow: POST\r\n", "send records with POST\n"};
constexpr Answer too_large{"413 Content Too Large", "", "the body is over the limit of 16 MiB\n"};
constexpr Answer compressed{"415 Unsupported Media Type", "", "send the body with no Content-Encoding\n"};
constexpr Answer journal_full{"429 Too Many Requests", "Retry-After: 1\r\n", "the journal is full\n"};
constexpr Answer memory_full{"429 Too Many Requests", "Retry-After: 1\r\n", "too many large bodies are under way\n"};

class HttpServer {
 public:
  explicit HttpServer(const Options& options)
      : token_(options.has("token") ? options.text("token") : ""), takes_json_(options.text("format") == "jsonl") {}

  asio::awaitable<void> operator()(Listener& listener, tcp::socket socket) const {
    socket.set_option(tcp::no_delay(true));
    beast::tcp_stream stream(std::move(socket));
    beast::flat_buffer buffer;
    for (bool keep_alive = true; keep_alive;) {
      Parser parser;
      parser.body_limit(most_body_bytes);
      stream.expires_after(request_timeout);
      const Answer* answer = co_await receive(listener, stream, buffer, parser);
      keep_alive = parser.is_done() && parser.keep_alive() && parser.get().method() != http::verb::head;
      const std::string response =
          fmt::format("HTTP/1.1 {}\r\n{}{}Connection: {}\r\n\r\n{}", answer->status, answer->headers,
                      answer == &stored ? "" : fmt::format("Content-Length: {}\r\n", answer->text.size()),
                      keep_alive ? "keep-alive" : "close", answer->text);
      co_await send(stream, response);
    }
    // Closing with a body unread would reset the connection before the client has seen the answer.
    stream.socket().shutdown(tcp::socket::shutdown_send);
    stream.expires_after(5s);
    for (buffer.clear();;) co_await stream.async_read_some(buffer.prepare(64 << 10), asio::use_awaitable);
  }

 private:
  using Parser = http::request_parser<http::string_body>;

  static asio::awaitable<size_t> send(beast::tcp_stream& stream, std::string_view bytes) {
    return asio::async_write(stream, asio::buffer(bytes), asio::use_awaitable);
  }

  asio::awaitable<const Answer*> receive(Listener& listener, beast::tcp_stream& stream, beast::flat_buffer& buffer,
                                         Parser& parser) const {
    Listener::Claim claim(listener);
    std::string& body = parser.get().body();
    for (bool admitted = false; !parser.is_done();) {
      beast::error_code error;
      co_await http::async_read_some(stream, buffer, parser, asio::redirect_error(asio::use_awaitable, error));
      if (error == http::error::body_limit) co_return &too_large;
      if (error && (!parser.got_some() || error == beast::error::timeout)) throw beast::system_error(error);
      if (error) co_return &malformed;
      if (!claim.resize(body.size())) co_return &memory_full;
      if (!parser.is_header_done() || std::exchange(admitted, true)) continue;
      if (const Answer* refused = refusal(parser.get())) co_return refused;
      if (beast::iequals(parser.get()[http::field::expect], "100-continue")) {
        if (listener.is_full()) co_return &journal_full;
        co_await send(stream, "HTTP/1.1 100 Continue\r\n\r\n");
      }
      parser.eager(true);
      buffer.reserve(std::min<uint64_t>(parser.content_length().value_or(most_body_bytes), 64 << 10));
    }
    if (listener.is_full()) co_return &journal_full;
    body.erase(0, listener.mark_bytes(body));
    if (takes_json_) make_json_lines(body);
    if (body.empty()) co_return &stored;
    if (!body.ends_with('\n')) body += '\n';
    listener.append(body);
    co_await listener.until_durable();
    co_return &stored;
  }

  const Answer* refusal(const http::request_header<>& request) const {
    const auto authorization = request[http::field::authorization];
    const std::string_view bearer = "Bearer ";
    if (!token_.empty() && !(beast::iequals(authorization.substr(0, bearer.size()), bearer) &&
                             net::is_same_secret(authorization.substr(bearer.size()), token_)))
      return &no_token;
    // Any page in the user's browser could reach loopback.
    if (token_.empty() && request.count(http::field::origin) > 0) return &from_page;
    if (request.method() != http::verb::post) return &not_post;
    const auto coding = request[http::field::content_encoding];
    return coding.empty() || beast::iequals(coding, "identity") ? nullptr : &compressed;
  }

  std::string token_;
  bool takes_json_;
};

Shape describe_http(const Proposal& proposal) {
  const Options& options = proposal.options;
  if (options.has("token") && options.text("token").empty()) proposal.mistake("token", "the token is empty");
  if (!options.has("token") && !endpoint_of(options).address().is_loopback())
    proposal.mistake("host", R"(off loopback it needs a token; add "token": "${env:TOKEN}")");
  return describe_listener(proposal);
}

std::unique_ptr<Component> create_http(Context& context) {
  return std::make_unique<Listener>(context, "http", HttpServer(context.info().options));
}

const Registration http_spout({
    .name = "http",
    .section = Section::spouts,
    .summary = "Takes lines or JSON Lines by HTTP POST, and answers once they are on disk",
    .options = with_listener_options({{"token", OptionKind::text,
                                       "What clients must send as Authorization: Bearer; needed off loopback"}}),
    .describe = describe_http,
    .create = create_http,
});

}  // namespace
}  // namespace stormlite::journal
