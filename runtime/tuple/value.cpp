#include "runtime/tuple/value.hpp"

#include <fmt/core.h>

#include "runtime/tuple/error.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {

std::string_view describe(Type type) {
  switch (type) {
    case Type::null: return "null";
    case Type::boolean: return "a boolean";
    case Type::integer: return "an integer";
    case Type::real: return "a number";
    case Type::text: return "text";
    case Type::bytes: return "bytes";
    case Type::list: return "a list";
    case Type::object: break;
  }
  return "an object";
}

void Value::throw_wrong_type(Value found, Type expected) {
  throw Error(fmt::format("expected {}, but got {}", describe(expected), preview(found)));
}

std::optional<Value> Value::find(std::string_view member) const {
  std::optional<Value> found;
  for_each_member(*this, [&](std::string_view name, Value value) {
    if (name == member) found = value;
  });
  return found;
}

size_t TupleView::size() const {
  size_t count = 0;
  for (Reader reader(encoded_); !reader.done(); ++count) Value::decode(reader);
  return count;
}

}  // namespace stormlite
