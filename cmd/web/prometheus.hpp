#pragma once

#include <string>
#include <vector>

#include "cmd/web/http_server.hpp"

namespace stormlite::web {

// The metrics of these topologies, in Prometheus's text format.
Response metrics_of(const std::vector<std::string>& names);

}  // namespace stormlite::web
