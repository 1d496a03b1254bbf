#include "runtime/topology/topology.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/tuple/secrets.hpp"

namespace stormlite {

std::string_view name_of(Grouping grouping) {
  constexpr std::array names{"shuffle", "fields", "all", "global", "direct", "partial_key", "local_or_shuffle", "none"};
  return names.at(number_of(grouping));
}

std::string Topology::redact(std::string text) const { return masked_text(std::move(text), secrets); }

const ComponentPlan* find_component(const Topology& topology, const std::string& name) {
  const auto found = std::ranges::find(topology.components, name, &ComponentPlan::name);
  return found == topology.components.end() ? nullptr : &*found;
}

const ComponentPlan& component_named(const Topology& topology, const std::string& name) {
  if (const ComponentPlan* found = find_component(topology, name)) return *found;
  std::vector<std::string_view> names;
  names.reserve(topology.components.size());
  for (const ComponentPlan& component : topology.components) names.emplace_back(component.name);
  throw Error(fmt::format("there is no component \"{}\"; the components are: {}", name, fmt::join(names, ", ")));
}

}  // namespace stormlite
