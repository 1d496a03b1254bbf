#pragma once

#include <map>

#include "runtime/topology/document.hpp"

namespace stormlite {

// Replaces ${NAME}, ${env:NAME} and $${ in every text of the document, from its "params" as `given` overrides them.
void put_in_params(Node& document, const std::map<std::string, std::string>& given, Mistakes& mistakes);

}  // namespace stormlite
