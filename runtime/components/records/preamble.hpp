#pragma once

#include "runtime/components/records/format.hpp"

namespace stormlite::records {

// The longest record whose text still fits a tuple.
inline constexpr size_t max_record_bytes = max_tuple_bytes - 5;

// What the first line of an input says about all of it.
struct Opening {
  size_t bytes;  // of a byte-order mark
  char line_end;
};

// Empty until there is enough text to tell. Throws Error if the input is not text that we can read.
std::optional<Opening> read_opening(const Format& format, std::string_view text, bool at_end);

}  // namespace stormlite::records
