#include "cmd/verb.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include <fmt/core.h>

namespace stormlite {
namespace {

std::vector<Verb>& registry() {
  static std::vector<Verb> registered;
  return registered;
}

}  // namespace

int64_t positive_number(std::string_view what, std::string_view word) {
  int64_t number = 0;
  if (std::from_chars(word.begin(), word.end(), number).ptr != word.end() || number <= 0)
    throw UsageError(fmt::format("{} is a whole number above 0, not \"{}\"", what, word));
  return number;
}

VerbRegistration::VerbRegistration(Verb verb) {
  const auto comes_later = [&](const Verb& other) {
    return std::tie(other.group, other.name) > std::tie(verb.group, verb.name);
  };
  const auto place = std::ranges::find_if(registry(), comes_later);
  registry().insert(place, std::move(verb));
}

const std::vector<Verb>& verbs() { return registry(); }

}  // namespace stormlite
