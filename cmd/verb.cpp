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

// Negative if there is none.
int64_t number_in(std::string_view word) {
  int64_t number = -1;
  return std::from_chars(word.begin(), word.end(), number).ptr == word.end() ? number : -1;
}

}  // namespace

int64_t positive_number(std::string_view what, std::string_view word) {
  if (const int64_t number = number_in(word); number > 0) return number;
  throw UsageError(fmt::format("{} is a whole number above 0, not \"{}\"", what, word));
}

int64_t whole_number(std::string_view what, std::string_view word) {
  if (const int64_t number = number_in(word); number >= 0) return number;
  throw UsageError(fmt::format("{} is a whole number, 0 or more, not \"{}\"", what, word));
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
