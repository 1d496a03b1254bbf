#pragma once

#include <functional>
#include <numeric>
#include <string_view>

namespace stormlite::net {

// It looks at every byte, so that its time does not tell how much of a guess was right.
inline bool is_same_secret(std::string_view guess, std::string_view secret) {
  return guess.size() == secret.size() &&
         std::inner_product(secret.begin(), secret.end(), guess.begin(), 0, std::bit_or(), std::bit_xor()) == 0;
}

}  // namespace stormlite::net
