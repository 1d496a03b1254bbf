#pragma once

#include <algorithm>

#include "runtime/acking/sliding_array.hpp"

namespace stormlite {

// A SlidingArray with gaps. A bit says whether each place is taken, so passing over 64 gaps costs as much as one.
template <class T>
class SparseArray {
 public:
  uint64_t first() const { return items_.first(); }

  // The index must be first() or more.
  bool contains(uint64_t index) const { return index < items_.end() && (taken_[index / 64] & bit(index)) != 0; }
  T& operator[](uint64_t index) { return items_[index]; }

  void set(uint64_t index, T item) {
    if (index >= items_.end()) {
      items_.extend_unfilled(index + 1);
      taken_.extend_to(index / 64 + 1);
    }
    items_[index] = item;
    taken_[index / 64] |= bit(index);
  }
  void erase(uint64_t index) { taken_[index / 64] &= ~bit(index); }

  // The first taken place in [from, end), or else `end`.
  uint64_t next(uint64_t from, uint64_t end) const {
    for (from = std::max(from, first()); from < std::min(end, items_.end()); from = (from / 64 + 1) * 64)
      if (const uint64_t ahead = taken_[from / 64] >> (from % 64); ahead != 0)
        return std::min(from + std::countr_zero(ahead), end);
    return end;
  }

  void drop_below(uint64_t index) {
    items_.drop_below(index);
    taken_.drop_below(index / 64);
    taken_.extend_to(index / 64 + 1);
  }

 private:
  static uint64_t bit(uint64_t index) { return uint64_t{1} << (index % 64); }

  SlidingArray<T> items_;
  SlidingArray<uint64_t> taken_;
};

}  // namespace stormlite
