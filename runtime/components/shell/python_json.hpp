// Python writes three things that a strict JSON reader refuses: NaN and the infinities, integers of any size, and
// \udc80 to \udcff, which is how text that was not UTF-8 comes back. They are smuggled through the reader as text,
// behind code points that Unicode sets aside for a program's internal use.
#pragma once

#include "runtime/tuple/builder.hpp"

namespace stormlite::shell {

std::string with_extensions_marked(std::string_view json);

// Adds a value that was read from marked JSON, as it was meant. False if it holds an integer beyond 64 bits, which
// becomes bytes that hold its digits.
bool add_unmarked(Value value, TupleBuilder& to);

}  // namespace stormlite::shell
