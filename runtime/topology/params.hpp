#pragma once

#include <map>

#include "runtime/topology/document.hpp"

namespace stormlite {

// Replaces ${NAME}, ${env:NAME} and $${ in every text of the document, from its "params" as `given` overrides them.
void put_in_params(Node& document, const std::map<std::string, std::string>& given, Mistakes& mistakes);

// What to write in a file so that put_in_params() gives this text.
std::string as_literal(const std::string& text);

}  // namespace stormlite
