#pragma once

#include <vector>

#include "runtime/tuple/error.hpp"
#include "runtime/tuple/value.hpp"

namespace stormlite {

[[noreturn]] void throw_nested_too_deep();

// Encodes values into memory of its own. Keep one and clear() it, and it stops allocating.
class TupleBuilder {
 public:
  TupleBuilder() = default;
  TupleBuilder(std::initializer_list<Value> values) {
    for (const Value& value : values) add(value);
  }

  void add(Value value) { value.encode(buffer_.extend(value.encoded_size())); }
  void add_all(TupleView values) { buffer_.append(values.encoded()); }

  // Values added until close() go inside. An object takes a name, a value, a name, a value...
  void open_list() { open(Type::list); }
  void open_object() { open(Type::object); }
  void close() {
    const size_t start = open_.back();
    open_.pop_back();
    store(buffer_.data() + start - sizeof(uint32_t), static_cast<uint32_t>(buffer_.size() - start));
  }

  void clear() {
    buffer_.clear();
    open_.clear();
  }
  size_t encoded_size() const { return buffer_.size(); }
  // Valid until the builder next changes.
  TupleView view() const { return TupleView(buffer_.view()); }
  std::string str() const { return std::string(buffer_.view()); }

 private:
  void open(Type type) {
    if (open_.size() == max_nesting) throw_nested_too_deep();
    buffer_.put(type);
    buffer_.put(uint32_t{0});
    open_.push_back(buffer_.size());
  }

  Buffer buffer_;
  std::vector<size_t> open_;
};

// Picks some fields out of tuples, as one key.
class KeyPicker {
 public:
  explicit KeyPicker(std::vector<size_t> fields, size_t field_count);

  // Valid until the next call, and no longer than `tuple`.
  TupleView operator()(TupleView tuple) { return whole_tuple_ ? tuple : pick(tuple); }

 private:
  TupleView pick(TupleView tuple);

  std::vector<size_t> fields_;
  std::vector<Value> values_;
  bool whole_tuple_;
  TupleBuilder key_;
};

}  // namespace stormlite
