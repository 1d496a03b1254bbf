#include "runtime/tuple/json_layout.hpp"

#include <charconv>

#include <simdjson.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace stormlite {
namespace {

// Any integer of this many digits fits in 64 bits.
constexpr ptrdiff_t safe_digits = 18;

// Both of these may read up to JsonLayout::padding bytes past the end. SSE2 is part of every x86-64.
#ifdef __SSE2__
bool same_bytes(const char* a, const char* b, size_t size) {
  for (;; a += 16, b += 16, size -= 16) {
    const unsigned equal = _mm_movemask_epi8(_mm_cmpeq_epi8(load<__m128i>(a), load<__m128i>(b)));
    if (size <= 16) return (~equal & ((1U << size) - 1)) == 0;
    if (equal != 0xffff) return false;
  }
}

// The first quote, backslash, control character or byte beyond ASCII.
const char* skip_plain(const char* at) {
  for (;; at += 16) {
    const auto bytes = load<__m128i>(at);
    const unsigned special =
        _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')) |
                          _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')));
    if (special != 0) return at + std::countr_zero(special);
  }
}
#else
bool same_bytes(const char* a, const char* b, size_t size) { return std::strncmp(a, b, size) == 0; }

const char* skip_plain(const char* at) {
  while (static_cast<signed char>(*at) >= ' ' && *at != '"' && *at != '\\') ++at;
  return at;
}
#endif

// Each of the following returns the end of what it has read, or nullptr. `to` is null for a scalar that is not taken.

const char* read_string(const char* first, Value* to) {
  const char* at = skip_plain(first);
  bool ascii = true;
  for (; *at != '"'; at = skip_plain(at)) {
    if (static_cast<signed char>(*at) < 0) {
      ascii = false;
      while (static_cast<signed char>(*at) < 0) ++at;
    } else if (*at == '\\' && to == nullptr && std::string_view("\"\\/bfnrt").find(at[1]) != std::string_view::npos) {
      at += 2;
    } else {
      return nullptr;
    }
  }
  if (!ascii && !simdjson::validate_utf8(first, at - first)) return nullptr;
  if (to != nullptr) *to = std::string_view(first, at);
  return at + 1;
}

bool is_decimal(char byte) { return static_cast<unsigned char>(byte - '0') < 10; }

const char* read_number(const char* first, Value* to) {
  const bool negative = *first == '-';
  const char* digits = first + (negative ? 1 : 0);
  const char* at = digits;
  uint64_t size = 0;
  for (; is_decimal(*at); ++at) size = size * 10 + (*at - '0');
  if (at == digits || at - digits > safe_digits || (*digits == '0' && at - digits > 1)) return nullptr;
  if (*at != '.') {
    if (to != nullptr) *to = negative ? -size : size;
    return at;
  }
  if (!is_decimal(*++at)) return nullptr;
  while (is_decimal(*at)) ++at;
  if (to == nullptr) return at;
  double real = 0;
  if (std::from_chars(first, at, real).ec != std::errc()) return nullptr;
  *to = real;
  return at;
}

const char* read_scalar(const char* at, Value* to) {
  if (*at == '"') return read_string(at + 1, to);
  if (*at <= '9') return read_number(at, to);
  const std::string_view word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
  if (to != nullptr) *to = *at == 'n' ? Value() : Value(*at == 't');
  return std::string_view(at, word.size()) == word ? at + word.size() : nullptr;
}

}  // namespace

JsonLayout::JsonLayout(std::string_view text) : runs_(1) {
  constexpr std::string_view punctuation = "{}[],: \t\r\n";
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    bool is_fixed = punctuation.find(text[at]) != std::string_view::npos;
    if (text[at] == '"') {
      for (end = at + 1; text[end] != '"';) end += text[end] == '\\' ? 2 : 1;
      is_fixed = text[text.find_first_not_of(" \t\r\n", ++end)] == ':';
    } else {
      end = is_fixed ? at + 1 : text.find_first_of(punctuation, at);
    }
    if (is_fixed) {
      fixed_ += text.substr(at, end - at);
      runs_.back().size += end - at;
    } else {
      runs_.emplace_back();
    }
  }
  fixed_.append(padding, '\0');
}

std::string JsonLayout::numbered() const {
  std::string text;
  for (size_t run = 0, at = 0; run < runs_.size(); at += runs_[run++].size)
    text += (run == 0 ? "" : std::to_string(run - 1)) + fixed_.substr(at, runs_[run].size);
  return text;
}

bool JsonLayout::take(size_t scalar, size_t field) { return !std::exchange(runs_[scalar].field, field); }

// No run and no scalar has a zero byte, so the padding stops them all at the end of the text.
bool JsonLayout::match(std::string_view text, std::span<Value> fields) const {
  const char* at = text.begin();
  const char* fixed = fixed_.data();
  for (const Run *run = runs_.data(), *last = &runs_.back();; ++run) {
    if (!same_bytes(at, fixed, run->size)) return false;
    at += run->size;
    fixed += run->size;
    if (run == last) return at == text.end();
    at = read_scalar(at, run->field ? &fields[*run->field] : nullptr);
    if (at == nullptr) return false;
  }
}

}  // namespace stormlite
