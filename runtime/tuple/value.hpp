// A tuple is its values, encoded one after another: a tag byte, then
//   nothing                 null, false, true
//   8 bytes                 an integer or a double
//   up to 127 bytes         short text, whose length is in the tag
//   a u32 length, bytes     long text, bytes, a list (its items), an object (name, value, name, value...)
// Each value has one encoding, so equal keys are equal bytes. Value and TupleView are views: they own nothing.
#pragma once

#include <concepts>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/tuple/buffer.hpp"

namespace stormlite {

inline constexpr size_t max_tuple_bytes = size_t{16} << 20;
inline constexpr size_t max_nesting = 64;

// The numbers are the tags of the encoding, which is stored in checkpoints.
enum class Type : uint8_t { null = 0, boolean = 1, integer = 3, real = 4, text = 5, bytes = 6, list = 7, object = 8 };

// "null", "an integer", "text"...
std::string_view describe(Type type);

class TupleView;

class Value {
 public:
  Value() = default;
  Value(std::same_as<bool> auto flag) : type_(Type::boolean), bits_(flag) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Value(Integer number) : type_(Type::integer), bits_(static_cast<uint64_t>(number)) {}
  Value(double number) : type_(Type::real), bits_(std::bit_cast<uint64_t>(number)) {}
  // Text is meant to be UTF-8, but any bytes pass through unaltered.
  Value(std::string_view text) : Value(Type::text, text) {}
  Value(const std::string& text) : Value(Type::text, text) {}
  Value(const char* text) : Value(Type::text, text) {}
  static Value of_bytes(std::string_view bytes) { return {Type::bytes, bytes}; }
  static Value of_list(TupleView items);
  static Value of_object(TupleView names_and_values);

  Type type() const { return type_; }
  bool is(Type type) const { return type_ == type; }

  // Each of these throws Error if the value has another type.
  bool boolean() const { return expect(Type::boolean).bits_ != 0; }
  int64_t integer() const { return static_cast<int64_t>(expect(Type::integer).bits_); }
  double real() const { return std::bit_cast<double>(expect(Type::real).bits_); }
  double number() const { return is(Type::integer) ? static_cast<double>(integer()) : real(); }
  std::string_view text() const { return expect(Type::text).content(); }
  std::string_view bytes() const { return expect(Type::bytes).content(); }
  TupleView items() const;
  TupleView members() const;
  std::optional<Value> find(std::string_view member) const;

  // Unchecked: the bits of a boolean or a number, and the bytes of anything longer.
  bool has_content() const { return type_ >= Type::text; }
  uint64_t bits() const { return bits_; }
  std::string_view content() const { return {std::bit_cast<const char*>(bits_), size_}; }

  size_t encoded_size() const {
    if (has_content()) return size_t{size_} + (is_short_text() ? 1 : 5);
    return type_ <= Type::boolean ? 1 : 9;
  }

  // Writes encoded_size() bytes and returns the byte after them.
  [[gnu::always_inline]] char* encode(char* to) const {
    if (is_short_text()) return copy_bytes(store(to, static_cast<uint8_t>(short_text_tag | size_)), content());
    if (has_content()) return copy_bytes(store(store(to, type_), size_), content());
    if (type_ > Type::boolean) return store(store(to, type_), bits_);
    return store(to, static_cast<uint8_t>(static_cast<uint8_t>(type_) + bits_));
  }

  static Value decode(Reader& from) {
    const auto tag = from.get<uint8_t>();
    if (tag >= short_text_tag) return from.take(tag - short_text_tag);
    const Type type{tag};
    if (type == Type::integer) return from.get<int64_t>();
    if (type == Type::real) return from.get<double>();
    if (type == Type::null) return {};
    if (type < Type::integer) return type != Type::boolean;
    if (type > Type::object) throw_malformed("a value has an unknown type");
    return {type, from.take(from.get<uint32_t>())};
  }

  friend bool operator==(const Value& a, const Value& b) {
    return a.type_ == b.type_ && (a.has_content() ? a.content() == b.content() : a.bits_ == b.bits_);
  }

 private:
  static constexpr uint8_t short_text_tag = 0x80;

  Value(Type type, std::string_view content)
      : type_(type), size_(static_cast<uint32_t>(content.size())), bits_(std::bit_cast<uint64_t>(content.data())) {
    if (content.size() > UINT32_MAX) [[unlikely]]
      throw_malformed("a value is larger than 4 GiB");
  }
  bool is_short_text() const { return type_ == Type::text && size_ < short_text_tag; }
  const Value& expect(Type type) const {
    if (type_ != type) [[unlikely]]
      throw_wrong_type(*this, type);
    return *this;
  }
  [[noreturn]] static void throw_wrong_type(Value found, Type expected);

  Type type_ = Type::null;
  uint32_t size_ = 0;
  uint64_t bits_ = 0;
};

// Encoded values: a tuple, a key, or the inside of a list or an object.
class TupleView {
 public:
  class Iterator {
   public:
    using value_type = Value;
    using difference_type = ptrdiff_t;

    explicit Iterator(std::string_view bytes) : reader_(bytes) { ++*this; }
    Value operator*() const { return value_; }
    Iterator& operator++() {
      ended_ = reader_.done();
      if (!ended_) value_ = Value::decode(reader_);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

   private:
    Reader reader_;
    Value value_;
    bool ended_ = false;
  };

  TupleView() = default;
  explicit TupleView(std::string_view encoded) : encoded_(encoded) {}

  std::string_view encoded() const { return encoded_; }
  bool empty() const { return encoded_.empty(); }
  Iterator begin() const { return Iterator(encoded_); }
  static std::default_sentinel_t end() { return {}; }

  // These walk the values: to read several fields, iterate or unpack instead.
  size_t size() const;
  Value operator[](size_t index) const {
    Reader reader(encoded_);
    for (; index > 0; --index) Value::decode(reader);
    return Value::decode(reader);
  }
  // Fills `values` with the first values.size() fields.
  void unpack(std::span<Value> values) const {
    Reader reader(encoded_);
    for (Value& value : values) value = Value::decode(reader);
  }

  friend bool operator==(TupleView a, TupleView b) { return same_bytes(a.encoded_, b.encoded_); }

 private:
  std::string_view encoded_;
};

inline Value Value::of_list(TupleView items) { return {Type::list, items.encoded()}; }
inline Value Value::of_object(TupleView names_and_values) { return {Type::object, names_and_values.encoded()}; }
inline TupleView Value::items() const { return TupleView(expect(Type::list).content()); }
inline TupleView Value::members() const { return TupleView(expect(Type::object).content()); }

// Calls visit(name, value) for each member of an object, in order.
template <class Visit>
void for_each_member(Value object, Visit&& visit) {
  for (Reader reader(object.members().encoded()); !reader.done();) {
    const std::string_view name = Value::decode(reader).text();
    visit(name, Value::decode(reader));
  }
}

}  // namespace stormlite
