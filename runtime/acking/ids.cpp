#include "runtime/acking/ids.hpp"

namespace stormlite {
namespace {

// SplitMix64. Its multiplications carry between bits, which is what makes it non-linear.
uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}
constexpr uint64_t stride = 0x9E3779B97F4A7C15;

}  // namespace

EdgeIds::Draw EdgeIds::random(uint64_t seed) {
  return [state = mix(seed)](std::span<Edges> batch) mutable {
    for (Edges& edge : batch) {
      state += stride;
      if (state == 0) state += stride;  // only 0 mixes to 0
      edge = Edges{mix(state)};
    }
  };
}

}  // namespace stormlite
