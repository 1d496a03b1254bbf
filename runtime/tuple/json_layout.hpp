// The records of one producer differ mostly in their strings, numbers and words. A layout is the runs of text between
// those, like `,"status":`, learnt from records that simdjson has accepted. Each run leads from one place in a record's
// nesting to another, so a text that chains known runs, with a well-formed scalar in each gap, is JSON too, whichever
// members it has and in whatever order. Checking that takes a fraction of a parse. Whatever is unusual does not match,
// and is left to simdjson.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "runtime/tuple/value.hpp"

namespace stormlite {

class JsonLayout {
 public:
  // How many zero bytes must follow a text that is given to match().
  static constexpr size_t padding = 16;

  // The paths are those of JsonFieldReader.
  explicit JsonLayout(std::span<const std::string> paths);

  // `text` is a JSON object. False if there was nothing to gain from it.
  bool learn(std::string_view text);

  // Sets the fields that the text has, to views of it, and returns a bit for each. If it does not match, it may have
  // set some.
  std::optional<uint64_t> match(std::string_view text, std::span<Value> fields);

 private:
  struct Run;
  using Exits = std::vector<Run*>;  // the runs that begin at one place
  struct Run {
    std::string text;  // and padding
    size_t size = 0;
    uint64_t field_bit = 0;   // if the scalar after it is taken
    Exits* onward = nullptr;  // null at the end of the record
    Run* next = nullptr;      // the one that followed it last time
  };

  static const char* read(const Run& run, const char* at, const char* end, std::span<Value> fields);
  void forget();

  std::vector<std::string> paths_;
  std::map<std::string, Exits> places_;
  std::deque<Run> runs_;  // the first is empty, and stands before the record
};

}  // namespace stormlite
