// JSON text into values. A text is checked in full, and whatever a value cannot hold exactly is refused: text that is
// not UTF-8, an integer outside the signed 64 bits, nesting beyond max_nesting. Keep a reader, and it stops allocating.
#pragma once

#include <memory>

#include "runtime/tuple/builder.hpp"

namespace stormlite {

class JsonReader {
 public:
  JsonReader();
  ~JsonReader();

  // Adds the text's one value. Throws Error, after which `to` may hold a part of it and needs clear().
  void read(std::string_view text, TupleBuilder& to);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

// Takes some fields from JSON objects. A path such as "user.tags.0" leads through objects and lists, and also finds
// members with dots in their own names. Of a repeated member the last counts. A huge integer matters only if taken.
class JsonFieldReader {
 public:
  explicit JsonFieldReader(std::span<const std::string> paths);
  ~JsonFieldReader();

  // One value for each path, null where it is missing, valid until the next call. Throws Error.
  std::span<const Value> read(std::string_view text);
  // A shortcut for a usual record at the start of `lines`, which `padding` zero bytes must follow. Its values are views
  // of the text. If `size` is 0, find the line's end and call read().
  struct Line {
    const Value* values;
    size_t size;  // with its "\n"
  };
  static constexpr size_t padding = 64;
  Line read_line(std::string_view lines);

  // Whether the last text had the path at this position.
  bool found(size_t path) const;

 private:
  class Search;
  std::unique_ptr<Search> search_;
};

}  // namespace stormlite
