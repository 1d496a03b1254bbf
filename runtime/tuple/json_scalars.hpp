// Reads the common forms of JSON's scalars, for JsonLayout. The text is followed by 64 zero bytes, which stop them all.
#pragma once

#include <charconv>

#include <simdjson.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "runtime/tuple/value.hpp"

namespace stormlite::json_scalars {

// SSE2 is part of every x86-64.
#ifdef __SSE2__
inline bool starts_with(const char* text, const char* start, size_t size) {
  for (;; text += 16, start += 16, size -= 16) {
    const unsigned different = ~_mm_movemask_epi8(_mm_cmpeq_epi8(load<__m128i>(text), load<__m128i>(start)));
    if (size <= 16) [[likely]]
      return static_cast<size_t>(__builtin_ctz(different)) >= size;
    if (static_cast<uint16_t>(different) != 0) return false;
  }
}

// The first quote, backslash, control character or byte beyond ASCII.
inline const char* skip_plain(const char* at) {
  const auto specials = [](const char* from) -> uint64_t {
    const auto bytes = load<__m128i>(from);
    // Flipping this bit puts the quote just after the control characters.
    return _mm_movemask_epi8(_mm_cmplt_epi8(bytes ^ _mm_set1_epi8(2), _mm_set1_epi8('!')) |
                             _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
  };
  if (const uint64_t found = specials(at)) return at + std::countr_zero(found);
  // In long steps, because each one is a branch that the string's length decides.
  for (at += 16;; at += 64)
    if (const uint64_t found =
            specials(at) | specials(at + 16) << 16 | specials(at + 32) << 32 | specials(at + 48) << 48)
      return at + std::countr_zero(found);
}
#else
inline bool starts_with(const char* text, const char* start, size_t size) {
  return std::strncmp(text, start, size) == 0;
}

inline const char* skip_plain(const char* at) {
  while (static_cast<signed char>(*at) >= ' ' && *at != '"' && *at != '\\') ++at;
  return at;
}
#endif

inline bool is_digit(char byte) { return static_cast<unsigned char>(byte - '0') < 10; }

// Both take eight bytes of text, each XORed with '0'.
inline bool are_eight_digits(uint64_t bytes) {
  return ((bytes | (bytes + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) == 0;
}
inline uint64_t value_of_eight_digits(uint64_t digits) {
  const uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  const uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;
  return (fours * 10'000 + (fours >> 32)) & 0xFFFFFFFF;
}

// Each of the following returns the end of what it has read, or nullptr. `to` is null for a scalar that is not taken.

[[gnu::noinline]] inline const char* end_of_unusual_string(const char* first, const char* at, bool is_taken) {
  for (; *at != '"'; at = skip_plain(at)) {
    if (static_cast<signed char>(*at) < 0)
      while (static_cast<signed char>(*at) < 0) ++at;
    else if (*at == '\\' && !is_taken && std::string_view("\"\\/bfnrt").find(at[1]) != std::string_view::npos)
      at += 2;
    else
      return nullptr;
  }
  return simdjson::validate_utf8(first, at - first) ? at : nullptr;
}

inline const char* read_string(const char* first, Value* to) {
  const char* at = skip_plain(first);
  if (*at != '"') [[unlikely]] {
    at = end_of_unusual_string(first, at, to != nullptr);
    if (at == nullptr) return nullptr;
  }
  if (to != nullptr) *to = std::string_view(first, static_cast<uint32_t>(at - first));
  return at + 1;
}

template <class Number>
[[gnu::noinline]] const char* convert(const char* first, const char* end, Value* to) {
  Number number = 0;
  if (std::from_chars(first, end, number).ec != std::errc()) return nullptr;
  if (to != nullptr) *to = number;
  return end;
}

inline const char* read_number(const char* first, Value* to) {
  // Any integer of this many digits fits in 64 bits.
  constexpr ptrdiff_t safe_digits = 18;
  const bool negative = *first == '-';
  const char* digits = negative ? first + 1 : first;
  const char* at = digits;
  uint64_t size = 0;
  if (const uint64_t eight = load<uint64_t>(at) ^ 0x3030303030303030; are_eight_digits(eight)) {
    size = value_of_eight_digits(eight);
    at += 8;
  }
  for (; is_digit(*at); ++at) size = size * 10 + (*at - '0');
  if (at == digits || (*digits == '0' && at - digits > 1)) return nullptr;
  if (at - digits > safe_digits) [[unlikely]]
    return convert<int64_t>(first, at, to);
  if (*at != '.') {
    if (to != nullptr) *to = negative ? -size : size;
    return at;
  }
  if (!is_digit(*++at)) return nullptr;
  while (is_digit(*at)) ++at;
  return to == nullptr ? at : convert<double>(first, at, to);
}

inline const char* read_word(const char* at, Value* to) {
  const std::string_view word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
  if (std::string_view(at, word.size()) != word) return nullptr;
  if (to != nullptr) *to = *at == 'n' ? Value() : Value(*at == 't');
  return at + word.size();
}

[[gnu::always_inline]] inline const char* read_scalar(const char* at, Value* to) {
  return *at == '"' ? read_string(at + 1, to) : *at <= '9' ? read_number(at, to) : read_word(at, to);
}

}  // namespace stormlite::json_scalars
