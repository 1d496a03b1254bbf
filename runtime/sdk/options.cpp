#include "runtime/sdk/options.hpp"

#include <fmt/core.h>

#include "runtime/tuple/builder.hpp"

namespace stormlite {

void Options::set(std::string name, Value value) { encoded_[std::move(name)] = TupleBuilder{value}.str(); }

Value Options::value(std::string_view name) const {
  const auto found = encoded_.find(name);
  if (found == encoded_.end()) throw Error(fmt::format("the option \"{}\" is missing", name));
  return TupleView(found->second)[0];
}

std::vector<std::string> Options::texts(std::string_view name) const {
  std::vector<std::string> texts;
  if (has(name))
    for (const Value item : value(name).items()) texts.emplace_back(item.text());
  return texts;
}

}  // namespace stormlite
