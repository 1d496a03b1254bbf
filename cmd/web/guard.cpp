#include "cmd/web/guard.hpp"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "net/secret.hpp"
#include "runtime/run/run_folder.hpp"

namespace stormlite::web {
namespace {

constexpr size_t shortest_token = 16;

// A site can point a name of its own at 127.0.0.1. The port is free to differ, as it does through an SSH tunnel.
bool names_this_machine(std::string_view host, const Address& address) {
  const std::string_view name = host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
  return name == "localhost" || name == "127.0.0.1" || name == "[::1]" || name == address.host;
}

bool take_token(Request& request, const std::string& token) {
  if (net::is_same_secret(request.path.substr(0, token.size() + 2), "/" + token + "/")) {
    request.path.erase(0, token.size() + 1);
    return true;
  }
  return net::is_same_secret(request.authorization, "Bearer " + token);
}

}  // namespace

std::string token_from_environment() {
  const char* value = std::getenv("STORMLITE_TOKEN");
  std::string token = value == nullptr ? "" : value;
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) || letter == '-' || letter == '_'; };
  if (!token.empty() && (token.size() < shortest_token || !std::ranges::all_of(token, is_plain)))
    throw Refused(fmt::format("STORMLITE_TOKEN must be {} or more letters, digits, - and _", shortest_token));
  return token;
}

std::string random_token() {
  std::random_device source("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

Handler guarded(const Address& address, std::string token, Handler inner) {
  const bool is_local = address.is_loopback();
  if (!is_local && token.empty()) throw Refused("off loopback it needs a token; set STORMLITE_TOKEN");
  return [=, token = std::move(token), inner = std::move(inner)](Request request) -> Response {
    if (is_local && !names_this_machine(request.host, address))
      return {403, "the Host header must be localhost or 127.0.0.1\n"};
    if (!request.origin.empty() && request.origin != "http://" + request.host)
      return {403, "requests from other sites are refused\n"};
    // The page's links are relative, so it needs the slash.
    if (!token.empty() && net::is_same_secret(request.path, "/" + token))
      return {.status = 307, .location = request.path + "/"};
    if (!token.empty() && !take_token(request, token))
      return {401, "the token is missing or wrong; use the address that stormlite printed\n"};
    return inner(std::move(request));
  };
}

}  // namespace stormlite::web
