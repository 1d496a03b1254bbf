#include "runtime/tuple/error.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fmt/core.h>

namespace stormlite {

std::string with_errno(std::string_view what) {
  return fmt::format("{}: {}", what, std::generic_category().message(errno));
}

void abort_on_broken_invariant(const std::source_location& place) {
  fmt::print(stderr, "stormlite bug: broken invariant at {}:{}\n", place.file_name(), place.line());
  std::abort();
}

}  // namespace stormlite
