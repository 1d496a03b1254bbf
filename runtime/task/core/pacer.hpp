#pragma once

#include <algorithm>
#include <utility>

#include "runtime/sdk/types.hpp"

namespace stormlite {

// A token bucket. It starts with `burst` tokens, and holds a twentieth of a second's worth more, so that a late turn is
// made up for and a long stall is not.
class Pacer {
 public:
  explicit Pacer(double per_second, double burst = 1) : per_second_(per_second), burst_(std::max(burst, 1.0)) {}

  uint64_t allowance(Instant now) {
    const double seconds = std::chrono::duration<double>(now - std::min(now, std::exchange(last_, now))).count();
    tokens_ = std::min(tokens_ + seconds * per_second_, burst_ + per_second_ / 20);
    return static_cast<uint64_t>(std::max(tokens_, 0.0));
  }
  void spend(uint64_t tokens) { tokens_ -= static_cast<double>(tokens); }
  Instant next_token() const {
    constexpr double longest_wait = 3600;
    return last_ + std::chrono::ceil<Duration>(
                       std::chrono::duration<double>(std::min((1 - tokens_) / per_second_, longest_wait)));
  }

 private:
  double per_second_;
  double burst_;
  double tokens_ = burst_;
  Instant last_ = never;
};

}  // namespace stormlite
