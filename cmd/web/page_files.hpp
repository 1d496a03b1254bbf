#pragma once

#include "cmd/web/http_server.hpp"

namespace stormlite::web {

// A file of page/ or one of its libraries, which the build has put into the binary; or 404.
Response page_file(std::string_view path);

}  // namespace stormlite::web
