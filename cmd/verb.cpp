#include "cmd/verb.hpp"

#include <algorithm>
#include <tuple>

namespace stormlite {
namespace {

std::vector<Verb>& registry() {
  static std::vector<Verb> registered;
  return registered;
}

}  // namespace

VerbRegistration::VerbRegistration(Verb verb) {
  const auto comes_later = [&](const Verb& other) {
    return std::tie(other.group, other.name) > std::tie(verb.group, verb.name);
  };
  const auto place = std::ranges::find_if(registry(), comes_later);
  registry().insert(place, std::move(verb));
}

const std::vector<Verb>& verbs() { return registry(); }

}  // namespace stormlite
