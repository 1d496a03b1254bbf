// Which task owns a key is stored, in effect, in every checkpoint: these functions must never change.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/tuple/value.hpp"

namespace stormlite {

inline uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// A key of several fields is hashed by passing each result on as the next seed, starting from 0.
inline uint64_t hash_value(Value value, uint64_t seed) {
  if (value.has_content()) return hash_bytes(value.content(), seed);
  const uint64_t bits = value.bits();
  return XXH3_64bits_withSeed(&bits, sizeof bits, seed);
}

// The hash of the first `fields` values.
inline uint64_t hash_key(TupleView key, size_t fields) {
  uint64_t hash = 0;
  for (Reader reader(key.encoded()); fields > 0; --fields) hash = hash_value(Value::decode(reader), hash);
  return hash;
}

// Keys fall into 65,536 groups, and each task owns a range of groups.
inline size_t owner_of(uint64_t key_hash, size_t tasks) { return ((key_hash >> 48) * tasks) >> 16; }

}  // namespace stormlite
