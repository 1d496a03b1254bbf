// Which task owns a key is stored, in effect, in every checkpoint: these functions must never change.
#pragma once

#include "runtime/tuple/value.hpp"

namespace stormlite {

uint64_t hash_long_bytes(std::string_view bytes, uint64_t seed);

// Two rounds of multiplying into 128 bits and folding the halves together. The constants are digits of pi.
inline uint64_t hash_words(uint64_t low, uint64_t high, uint64_t seed) {
  const auto fold = [](uint64_t a, uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  return fold(fold(low ^ 0x243F6A8885A308D3, high ^ 0x13198A2E03707344) ^ seed, 0xA4093822299F31D1);
}

// Longer keys go to XXH3. It has three paths for up to 16 bytes, and mispredicting which would be the larger part
// of the cost of routing a word.
inline uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0) {
  const size_t size = bytes.size();
  if (ShortBytes::covers(size)) {
    const auto [step, last, words] = ShortBytes(bytes);
    return hash_words(uint64_t{words[0]} << 32 | words[1], uint64_t{words[3]} << 32 | words[2], seed + size);
  }
  if (size > 16 || size == 0) return hash_long_bytes(bytes, seed);
  const auto byte = [&](size_t at) { return uint64_t{static_cast<uint8_t>(bytes[at])}; };
  return hash_words(byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16, 0, seed + size);
}

// A key of several fields is hashed by passing each result on as the next seed, starting from 0.
inline uint64_t hash_value(const Value& value, uint64_t seed) {
  return value.has_content() ? hash_bytes(value.content(), seed) : hash_words(value.bits(), 0, seed);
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
