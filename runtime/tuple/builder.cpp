#include "runtime/tuple/builder.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

namespace stormlite {

void throw_nested_too_deep() { throw Error(fmt::format("a value is nested more than {} levels deep", max_nesting)); }

KeyPicker::KeyPicker(std::vector<size_t> fields, size_t field_count)
    : fields_(std::move(fields)),
      values_(fields_.empty() ? 0 : std::ranges::max(fields_) + 1),
      whole_tuple_(fields_.size() == field_count &&
                   std::ranges::adjacent_find(fields_, std::greater_equal()) == fields_.end()) {}

TupleView KeyPicker::pick(TupleView tuple) {
  tuple.unpack(values_);
  key_.clear();
  for (const size_t field : fields_) key_.add(values_[field]);
  return key_.view();
}

}  // namespace stormlite
