#include "runtime/components/redis/server.hpp"

#include <charconv>

#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "runtime/sdk/fields.hpp"

namespace stormlite::redis {
namespace {

constexpr uint16_t default_port = 6379;

[[noreturn]] void refuse_url() {
  throw Error(
      "write the URL as redis://[[user]:password@]host[:port][/database] or unix:///path; "
      R"(a password with signs such as @ or / in it can go in the option "password")");
}

}  // namespace

Server Server::from(const Options& options) {
  const std::string text = options.text("url");
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->has_query() || url->has_fragment()) refuse_url();
  if (url->scheme() == "rediss") throw Error("TLS to Redis is not supported: connect through a tunnel such as stunnel");

  Server server{.user = url->user(), .password = options.has("password") ? options.text("password") : url->password()};
  if (url->has_userinfo() && !url->has_password() && !options.has("password"))
    std::swap(server.user, server.password);  // as redis-cli reads redis://password@host
  const std::string path = url->path();
  if (url->scheme() == "unix" && !path.empty() && url->host().empty()) {
    server.socket = path;
    return server;
  }
  server.host = url->host_address();
  // The library's own number wraps around; from_chars leaves one that is too large at 0.
  const auto port = url->port();
  if (port.empty()) server.port = default_port;
  std::from_chars(port.begin(), port.end(), server.port);
  server.database = path.empty() ? path : path.substr(1);
  if (url->scheme() != "redis" || server.host.empty() || server.port == 0 ||
      server.database.find_first_not_of("0123456789") != std::string::npos)
    refuse_url();
  return server;
}

std::string Server::name() const { return socket.empty() ? fmt::format("{}:{}", host, port) : socket; }

std::vector<OptionSpec> with_server_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(),
             {{.name = "url",
               .kind = OptionKind::text,
               .help = "The server, as redis://[[user]:password@]host[:port][/database] or unix:///path",
               .default_json = R"("redis://127.0.0.1:6379")"},
              {.name = "password", .kind = OptionKind::text, .help = "Takes the place of the one in the URL"},
              {.name = "stream", .kind = OptionKind::text, .help = "The stream's key", .required = true}});
  return own;
}

void check_server(const Proposal& proposal) {
  if (proposal.options.text("stream").empty()) proposal.mistake("stream", "the stream needs a name");
  check_option(proposal, "url", [&] { Server::from(proposal.options); });
}

}  // namespace stormlite::redis
