#include "runtime/tuple/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace stormlite {

uint64_t hash_long_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace stormlite
