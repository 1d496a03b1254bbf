#include "runtime/topology/topology.hpp"

#include <array>

#include "runtime/tuple/secrets.hpp"

namespace stormlite {

std::string_view name_of(Grouping grouping) {
  constexpr std::array names{"shuffle", "fields", "all", "global", "direct", "partial_key", "local_or_shuffle", "none"};
  return names.at(number_of(grouping));
}

std::string Topology::redact(std::string text) const { return masked_text(std::move(text), secrets); }

}  // namespace stormlite
