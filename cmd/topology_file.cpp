#include "cmd/topology_file.hpp"

#include <fmt/core.h>

namespace stormlite {

std::vector<Parameter> topology_parameters(const std::vector<Parameter>& more) {
  std::vector<Parameter> parameters = {
      {.name = "FILE", .help = "The topology file", .count = Parameter::Count::required},
      {.name = "--set", .help = "Override a param", .value = "NAME=VALUE", .count = Parameter::Count::repeated},
      {.name = "--name", .help = "Use this name instead of the file's", .value = "NAME"},
  };
  parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

Topology topology_from(const Arguments& arguments, Overrides overrides) {
  for (const std::string& assignment : arguments.texts("--set")) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals == 0)
      throw UsageError(fmt::format("--set takes NAME=VALUE, not \"{}\"", assignment));
    overrides.params[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  if (arguments.has("--name")) overrides.name = arguments.text("--name");
  return load_topology(arguments.text("FILE"), overrides);
}

}  // namespace stormlite
