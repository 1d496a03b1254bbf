#pragma once

#include <source_location>
#include <stdexcept>
#include <string_view>

namespace stormlite {

// The one way to report an expected failure. Its text is shown to the user, so it names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// "WHAT: " followed by the system's words for errno.
std::string with_errno(std::string_view what);

[[noreturn]] void abort_on_broken_invariant(const std::source_location& place);

// Aborts in release builds too: a worker that has lost an invariant must not go on to a checkpoint.
inline void invariant(bool holds, const std::source_location& place = std::source_location::current()) {
  if (!holds) [[unlikely]]
    abort_on_broken_invariant(place);
}

}  // namespace stormlite
