// The records of one producer differ mostly in their strings, numbers and words. A layout is the runs of text between
// those, like `,"status":`, learnt from records that simdjson has accepted. Each run leads from one place in a record's
// nesting to another, so a text that chains known runs, with a well-formed scalar in each gap, is JSON too, whichever
// members it has and in whatever order. Checking that takes a fraction of a parse. Whatever is unusual does not match,
// and is left to simdjson.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <vector>

#include "runtime/tuple/value.hpp"

namespace stormlite {

class JsonLayout {
 public:
  // How many zero bytes must follow a text that is given to match().
  static constexpr size_t padding = 64;

  // The paths are those of JsonFieldReader.
  explicit JsonLayout(std::span<const std::string> paths);

  // `text` is a JSON object, with no space after it. False if there was nothing to gain from it.
  bool learn(std::string_view text);

  struct Match {
    const char* end = nullptr;  // of the object; null if there is no match
    uint64_t found = 0;         // a bit for each field
  };
  // Reads the object that the text begins with. Sets the fields that it has, to views of it. If it does not match, it
  // may have set some.
  Match match(const char* text, std::span<Value> fields);

 private:
  struct Run;
  using Exits = std::vector<Run*>;  // the runs that begin at one place
  struct Run {
    std::string text;  // and padding
    size_t size = 0;
    uint64_t field_bit = 0;  // if the scalar after it is taken
    uint64_t within = 0;     // the fields inside the members that it names
    const Exits* from = nullptr;
    Exits* onward = nullptr;  // null at the end of the record
    Run* next = nullptr;      // the one that followed it last time
  };

  static const char* read(const Run& run, const char* at, std::span<Value> fields);
  Run*& guess_for(const char* at);
  void forget();

  std::vector<std::string> paths_;
  std::map<std::string, Exits> places_;
  std::deque<Run> runs_;             // the first is empty, and stands before the record
  std::array<Run*, 256> guesses_{};  // by a hash of the text's next bytes
};

}  // namespace stormlite
