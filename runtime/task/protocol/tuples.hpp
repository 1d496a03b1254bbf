// The two forms in which a tuple is emitted, behind one interface, so that each is written straight into its frame.
#pragma once

#include "runtime/tuple/builder.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite {

[[noreturn]] void throw_tuple_too_large(size_t bytes);

[[gnu::always_inline]] inline void check_tuple_size(size_t bytes) {
  if (bytes > max_tuple_bytes) [[unlikely]]
    throw_tuple_too_large(bytes);
}

class LooseTuple {
 public:
  explicit LooseTuple(std::span<const Value> values) : values_(values) {
    for (const Value& value : values) size_ += value.encoded_size();
    check_tuple_size(size_);
  }

  size_t size() const { return size_; }
  const Value& operator[](size_t field) const { return values_[field]; }
  [[gnu::always_inline]] void write(char* to) const {
    for (const Value& value : values_) to = value.encode(to);
  }

 private:
  std::span<const Value> values_;
  size_t size_ = 0;
};

inline TupleView encode(TupleBuilder& scratch, std::span<const Value> values) {
  scratch.clear();
  for (const Value& value : values) scratch.add(value);
  return scratch.view();
}

class EncodedTuple {
 public:
  explicit EncodedTuple(TupleView tuple) : tuple_(tuple) { check_tuple_size(size()); }

  size_t size() const { return tuple_.encoded().size(); }
  Value operator[](size_t field) const { return tuple_[field]; }
  void write(char* to) const { copy_bytes(to, tuple_.encoded()); }

 private:
  TupleView tuple_;
};

}  // namespace stormlite
