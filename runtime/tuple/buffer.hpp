#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace stormlite {

static_assert(std::endian::native == std::endian::little, "numbers are stored and sent as they lie in memory");

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Returns the byte after the stored value.
template <class T>
char* store(char* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

// Field values are mostly short and of unpredictable length, and a mispredicted branch costs more than handling them.
// So any 4 to 16 bytes are taken the same way: as four words, which overlap as much as they must.
struct ShortBytes {
  static bool covers(size_t size) { return size - 4 <= 12; }

  explicit ShortBytes(std::string_view bytes)
      : step((bytes.size() >> 3) << 2),
        last(bytes.size() - 4),
        words{load<uint32_t>(bytes.begin()), load<uint32_t>(bytes.begin() + step),
              load<uint32_t>(bytes.begin() + last - step), load<uint32_t>(bytes.begin() + last)} {}

  size_t step;
  size_t last;
  uint32_t words[4];
};

// memcpy that returns the byte after the copy.
[[gnu::always_inline]] inline char* copy_bytes(char* to, std::string_view from) {
  const size_t size = from.size();
  const char* source = from.data();
  if (ShortBytes::covers(size)) {
    const ShortBytes bytes(from);
    store(to, bytes.words[0]);
    store(to + bytes.step, bytes.words[1]);
    store(to + bytes.last - bytes.step, bytes.words[2]);
    store(to + bytes.last, bytes.words[3]);
  } else if (size > 16) {
    // Where GCC can bound the size, it turns memcpy into `rep movs`, which is slow for short copies.
    size_t unbounded = size;
    asm("" : "+r"(unbounded));
    std::memcpy(to, source, unbounded);
  } else if (size > 0) {
    to[0] = source[0];
    to[size / 2] = source[size / 2];
    to[size - 1] = source[size - 1];
  }
  return to + size;
}

inline bool same_bytes(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || !ShortBytes::covers(a.size())) return a == b;
  const ShortBytes x(a);
  const ShortBytes y(b);
  return ((x.words[0] ^ y.words[0]) | (x.words[1] ^ y.words[1]) | (x.words[2] ^ y.words[2]) |
          (x.words[3] ^ y.words[3])) == 0;
}

// Growable bytes that, unlike a std::string, can be extended without being filled first.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    other.clear();
    return *this;
  }
  ~Buffer() { std::free(data_); }

  char* data() { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_, size_}; }

  // Adds `bytes` unwritten bytes and returns the first. Earlier pointers into the buffer become invalid.
  char* extend(size_t bytes) {
    if (capacity_ - size_ < bytes) [[unlikely]]
      reserve(size_ + bytes);
    return data_ + std::exchange(size_, size_ + bytes);
  }
  void append(std::string_view bytes) { copy_bytes(extend(bytes.size()), bytes); }
  template <class T>
  void put(const T& value) {
    store(extend(sizeof value), value);
  }
  void truncate(size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  void reserve(size_t bytes);

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

[[noreturn]] void throw_malformed(const char* why);

// Reads numbers and runs of bytes in order, and throws Error rather than read past the end.
class Reader {
 public:
  explicit Reader(std::string_view bytes = {}) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }

  std::string_view take(size_t bytes) {
    if (static_cast<size_t>(end_ - at_) < bytes) [[unlikely]]
      throw_malformed("it ends too early");
    return {std::exchange(at_, at_ + bytes), bytes};
  }
  template <class T>
  T get() {
    return load<T>(take(sizeof(T)).data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  }

 private:
  const char* at_;
  const char* end_;
};

}  // namespace stormlite
