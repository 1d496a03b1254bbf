// The records of one producer mostly have the same members in the same order, and differ only in their strings,
// numbers and words. A layout is all the rest, learnt from a record that simdjson has accepted. A text that is the
// layout with a well-formed scalar in each gap is JSON too, and checking that takes a fraction of a parse.
// Whatever is unusual does not match, and is left to simdjson.
#pragma once

#include <vector>

#include "runtime/tuple/value.hpp"

namespace stormlite {

class JsonLayout {
 public:
  // How many zero bytes must follow a text that is given to match().
  static constexpr size_t padding = 16;

  // `text` is a JSON object.
  explicit JsonLayout(std::string_view text);

  // The text with each scalar replaced by its position among them, to find out which is which.
  std::string numbered() const;
  // False if that scalar is taken already.
  bool take(size_t scalar, size_t field);

  // Sets the fields that are taken, to views of the text. If it does not match, it may have set some.
  bool match(std::string_view text, std::span<Value> fields) const;

 private:
  // A run of the layout, and the scalar that follows all runs but the last.
  struct Run {
    size_t size;
    std::optional<size_t> field;
  };

  std::string fixed_;  // the runs, and padding
  std::vector<Run> runs_;
};

}  // namespace stormlite
