#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace stormlite {

// The stretch [first, end) of an endless array: it grows at the end and is given up from the front.
template <class T>
class SlidingArray {
 public:
  explicit SlidingArray(uint64_t first = 0) : first_(first), end_(first) {}

  uint64_t first() const { return first_; }
  uint64_t end() const { return end_; }
  size_t size() const { return end_ - first_; }
  bool empty() const { return first_ == end_; }
  bool contains(uint64_t index) const { return index - first_ < size(); }

  T& operator[](uint64_t index) { return ring_[index & mask_]; }
  const T& operator[](uint64_t index) const { return ring_[index & mask_]; }

  T& push_back(T item) {
    if (size() > mask_) [[unlikely]]
      grow(size() + 1);
    return (*this)[end_++] = std::move(item);
  }

  // Adds T{} at the end until `end` is reached.
  void extend_to(uint64_t end) {
    uint64_t index = end_;
    for (extend_unfilled(end); index < end; ++index) (*this)[index] = T{};
  }
  // The new places hold whatever was there last.
  void extend_unfilled(uint64_t end) {
    if (end <= end_) return;
    if (end - first_ > mask_ + 1) grow(end - first_);
    end_ = end;
  }

  // Items are not destroyed until their place is used again.
  void drop_below(uint64_t index) {
    first_ = std::max(first_, index);
    end_ = std::max(end_, first_);
  }

 private:
  [[gnu::noinline]] void grow(size_t size) {
    std::vector<T> ring(std::bit_ceil(size));
    for (uint64_t index = first_; index < end_; ++index) ring[index & (ring.size() - 1)] = std::move((*this)[index]);
    ring_ = std::move(ring);
    mask_ = ring_.size() - 1;
  }

  std::vector<T> ring_ = std::vector<T>(1);
  uint64_t mask_ = 0;
  uint64_t first_;
  uint64_t end_;
};

}  // namespace stormlite
