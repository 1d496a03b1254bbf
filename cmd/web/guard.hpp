// Who may ask. Any local user, and any site open in the user's browser, can reach a port on loopback.
#pragma once

#include "cmd/web/http_server.hpp"

namespace stormlite::web {

// $STORMLITE_TOKEN, or empty. Throws Refused if it is too short, or could not stand in a path.
std::string token_from_environment();
std::string random_token();

// Refuses requests from other sites and, unless `token` is empty, those without it. It comes as a bearer token or as
// the first part of the path, where the page's relative links inherit it; `inner` gets the path without it.
Handler guarded(const Address& address, std::string token, Handler inner);

}  // namespace stormlite::web
