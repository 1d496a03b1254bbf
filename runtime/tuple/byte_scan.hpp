#pragma once

#include "runtime/tuple/buffer.hpp"

namespace stormlite {

// Whether `test` holds for any byte, tried 16 at a time: most text needs no escaping, and this finds that out quickly.
// `test` gets a Byte or a vector of them, so it joins its comparisons with |, not ||.
template <class Byte>
bool any_byte(std::string_view text, auto test) {
  using Bytes [[gnu::vector_size(16)]] = Byte;
  using Words [[gnu::vector_size(16)]] = uint32_t;
  const size_t size = text.size();
  const char* data = text.begin();
  if (size < 4) return size > 0 && (test(Byte(data[0])) | test(Byte(data[size / 2])) | test(Byte(data[size - 1])));

  // The loads overlap rather than read past the end.
  const auto word = [&](size_t at) { return load<uint32_t>(data + at); };
  const size_t step = (size >> 3) << 2;
  auto found =
      test(size > 16 ? load<Bytes>(data + size - 16)
                     : std::bit_cast<Bytes>(Words{word(0), word(step), word(size - 4 - step), word(size - 4)}));
  for (size_t at = 0; at + 16 < size; at += 16) found |= test(load<Bytes>(data + at));
  return std::bit_cast<__uint128_t>(found) != 0;
}

}  // namespace stormlite
