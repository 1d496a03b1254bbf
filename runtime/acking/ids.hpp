// The two numbers that acking rests on. A root id names one attempt at one message; an edge id names one delivery
// within that attempt's tree. Every edge reaches the acker twice, once from the task that made it and once from the
// task that finished with it, so the XOR of them all is zero exactly when no delivery is outstanding.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "runtime/sdk/types.hpp"

namespace stormlite {

// Counts a source task's attempts from 0 in each epoch, replays included. Counting lets ledgers be arrays.
using Serial = uint64_t;

enum class RootId : uint64_t { untracked = 0 };
inline constexpr int serial_bits = 54;

inline RootId root_of(TaskId source, Serial serial) {
  return RootId{uint64_t{number_of(source)} << serial_bits | serial};
}
inline TaskId source_of(RootId root) { return static_cast<TaskId>(number_of(root) >> serial_bits); }
inline Serial serial_of(RootId root) { return number_of(root) & ((uint64_t{1} << serial_bits) - 1); }

// One edge id, or the XOR of several.
enum class Edges : uint64_t { none = 0 };
inline Edges operator^(Edges a, Edges b) { return Edges{number_of(a) ^ number_of(b)}; }
inline Edges& operator^=(Edges& a, Edges b) { return a = a ^ b; }

struct SerialRun {
  Serial first = 0;
  uint64_t count = 0;

  Serial end() const { return first + count; }
};

// Hands out edge ids, which it draws a batch at a time.
class EdgeIds {
 public:
  using Draw = std::function<void(std::span<Edges>)>;

  // Never zero, and not linear over GF(2): with a counter or a plain xorshift, a few ids XOR to zero far more often
  // than once in 2^64, and a tree would complete early.
  static Draw random(uint64_t seed);

  explicit EdgeIds(Draw draw) : draw_(std::move(draw)) {}

  Edges next() {
    if (used_ == batch_.size()) [[unlikely]] {
      draw_(batch_);
      used_ = 0;
    }
    return batch_[used_++];
  }

 private:
  Draw draw_;
  std::array<Edges, 256> batch_{};
  size_t used_ = batch_.size();
};

}  // namespace stormlite
