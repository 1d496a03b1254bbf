// Python's `marshal` format, which an interpreter reads and writes faster than any other. A value is a type byte, then
// its content. We write what every Python 3 reads, and read version 2, which has no back-references.
#pragma once

#include "runtime/sdk/types.hpp"
#include "runtime/tuple/builder.hpp"

namespace stormlite::python {

enum class Code : uint8_t {
  end_of_dict = '0',
  none = 'N',
  no = 'F',
  yes = 'T',
  ellipsis = '.',
  stop_iteration = 'S',
  int32 = 'i',
  big_integer = 'l',  // a signed count of digits, then the digits, lowest first
  real = 'g',
  complex = 'y',
  bytes = 's',
  text = 'u',  // UTF-8 in which surrogates are allowed
  tuple = '(',
  list = '[',
  dict = '{',
  set = '<',
  frozen_set = '>',
  remembered_name = 't' | 0x80,  // interned text, numbered from 0 for `reference`
  reference = 'r',
};
inline constexpr int digit_bits = 15;

// A byte of text that is not UTF-8 becomes U+DC80 to U+DCFF, as with Python's surrogateescape.
void write_value(Buffer& to, Value value);
// `count` values are to follow.
void write_header(Buffer& to, Code code, size_t count);

// Gathers tuples of one stream as a list of dicts, and beside it a list with a tag of bytes for each.
class RowBatch {
 public:
  void add(const Stream& stream, TupleView values, std::string_view tag);
  size_t size() const { return size_; }
  size_t bytes() const { return rows_.size(); }
  // Writes the two lists, and starts a new batch.
  void move_to(Buffer& to);

 private:
  Buffer rows_;
  Buffer tags_;
  size_t size_ = 0;
};

// A value that a tuple cannot hold, or a row that does not fit its stream. The reader has moved past it.
class Unfit : public Error {
 public:
  using Error::Error;
};

// Throws Error on bytes that are not what is asked for.
class MarshalReader {
 public:
  explicit MarshalReader(std::string_view bytes = {}) : from_(bytes) {}

  bool done() const { return from_.done(); }
  uint8_t peek() const { return Reader(from_).get<uint8_t>(); }
  uint8_t byte() { return from_.get<uint8_t>(); }
  int64_t integer();
  double real();
  std::string_view bytes();
  // The start of a list or a tuple: how many values follow.
  size_t count();
  void skip();

  // These throw Unfit too. Their results are valid until the next call of either.
  Value value();
  // A dict with just the stream's fields, in any order, or a tuple of their values.
  TupleView row(const Stream& stream);

  void reset(std::string_view bytes) { from_ = Reader(bytes); }

 private:
  Code code() { return from_.get<Code>(); }
  void expect(Code wanted);
  std::string_view sized() { return from_.take(from_.get<uint32_t>()); }
  std::string_view text();
  int64_t big_integer();
  bool dict_ends();
  void copy_value(size_t depth);
  bool copy_in_order(const Stream& stream);
  void copy_in_any_order(const Stream& stream);
  [[noreturn]] void refuse(Reader start, std::string_view why);

  Reader from_;
  TupleBuilder built_;
  std::string unescaped_;
  std::vector<Reader> starts_;
  const std::string* field_ = nullptr;  // the one being read, for error messages
};

}  // namespace stormlite::python
