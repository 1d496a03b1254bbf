#include "runtime/topology/topology.hpp"

#include <array>

#include <boost/algorithm/string/replace.hpp>

namespace stormlite {

std::string_view name_of(Grouping grouping) {
  constexpr std::array names{"shuffle", "fields", "all", "global", "direct", "partial_key", "local_or_shuffle", "none"};
  return names.at(number_of(grouping));
}

std::string Topology::redact(std::string text) const {
  for (const std::string& secret : secrets) boost::replace_all(text, secret, "***");
  return text;
}

}  // namespace stormlite
