#include "runtime/tuple/buffer.hpp"

#include <algorithm>
#include <new>
#include <string>

#include "runtime/tuple/error.hpp"

namespace stormlite {

void Buffer::reserve(size_t bytes) {
  if (bytes <= capacity_) return;
  const size_t capacity = std::max({bytes, 2 * capacity_, size_t{256}});
  auto* grown = static_cast<char*>(std::realloc(data_, capacity));
  if (grown == nullptr) throw std::bad_alloc();
  data_ = grown;
  capacity_ = capacity;
}

void throw_malformed(const char* why) { throw Error(std::string("malformed data: ") + why); }

}  // namespace stormlite
