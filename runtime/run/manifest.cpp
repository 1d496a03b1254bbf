#include "runtime/run/manifest.hpp"

#include <set>

#include "runtime/tuple/hash.hpp"

namespace stormlite {

ComponentFacts facts_of(const ComponentPlan& component, const Layout& layout) {
  ComponentFacts facts{.type = component.type->name, .role = component.shape.role, .keys = component.shape.keys};
  for (const auto& [option, value] : component.shape.identity) facts.identity[option] = hash_bytes(value);
  for (const Stream& stream : component.shape.streams) facts.fields[stream.name] = stream.fields;
  std::set<std::string> sources;
  for (const TaskId source : layout.task(layout.tasks_of(component).front()).sources)
    sources.insert(layout.task(source).component->name);
  facts.sources.assign(sources.begin(), sources.end());
  return facts;
}

}  // namespace stormlite
