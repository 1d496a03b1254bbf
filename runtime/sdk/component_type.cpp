#include "runtime/sdk/component_type.hpp"

namespace stormlite {
namespace {

using Registry = std::map<std::pair<Section, std::string>, ComponentType>;

Registry& registry() {
  static Registry types;
  return types;
}

}  // namespace

Registration::Registration(ComponentType type) {
  Registry::key_type key(type.section, type.name);
  invariant(registry().emplace(std::move(key), std::move(type)).second);
}

std::vector<const ComponentType*> component_types() {
  std::vector<const ComponentType*> types;
  for (const auto& [key, type] : registry()) types.push_back(&type);
  return types;
}

const ComponentType* find_component_type(Section section, std::string_view name) {
  const auto found = registry().find({section, std::string(name)});
  return found == registry().end() ? nullptr : &found->second;
}

}  // namespace stormlite
