// Lua compiles and runs an expression, but it cannot say which names one uses, its integers wrap, and it holds "404"
// unequal to 404. So we first walk the expression, to turn its fields into parameters and those operators into calls.
#pragma once

#include "runtime/sdk/types.hpp"

namespace stormlite {

struct Translation {
  std::string lua;                      // a chunk that returns a function of `parameters`
  std::vector<std::string> parameters;  // the fields that it reads
  bool only_a_field = false;
};

// Throws Error at what is not an expression, or at a name that is neither in `input` nor in `library`.
Translation translate(std::string_view expression, const Stream& input, const std::vector<std::string>& library);

}  // namespace stormlite
