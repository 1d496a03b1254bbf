#pragma once

#include <memory>

#include "runtime/components/python/interpreter.hpp"

namespace stormlite::python {

// A batch leaves for the child at this size, or at the end of the turn.
inline constexpr size_t batch_rows = 512;
inline constexpr size_t batch_bytes = size_t{256} << 10;

std::unique_ptr<Component> make_spout(Context& context);
std::unique_ptr<Component> make_plain_bolt(Context& context, std::unique_ptr<Interpreter> python);
std::unique_ptr<Component> make_keyed_bolt(Context& context, std::unique_ptr<Interpreter> python);

}  // namespace stormlite::python
