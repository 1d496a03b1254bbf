#include "runtime/task/protocol/tuples.hpp"

#include <fmt/core.h>

#include "runtime/sdk/types.hpp"

namespace stormlite {

void throw_tuple_too_large(size_t bytes) {
  throw Reject(fmt::format("a tuple of {} bytes is over the limit of {} MiB", bytes, max_tuple_bytes >> 20));
}

}  // namespace stormlite
