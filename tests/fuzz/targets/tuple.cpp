#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

void decode_tuple(std::string_view input) {
  TupleBuilder copy;
  for (const Value value : TupleView(input)) {
    copy.add(value);
    invariant(surely([&] { return copy.view()[copy.view().size() - 1]; }) == value);
    preview(value);
    if (value.is(Type::object)) value.find("user");
    copy.clear();
  }
}

Inputs tuple_seeds() {
  Inputs seeds;
  for (const std::string& json : json_samples()) {
    TupleBuilder tuple{Value::of_bytes("\xFF"), 1.5, "caf\xE9"};
    JsonReader().read(json, tuple);
    seeds.push_back(tuple.str());
  }
  return seeds;
}

const Fuzzed registration({.name = "tuple", .run = decode_tuple, .seeds = tuple_seeds});

}  // namespace
}  // namespace stormlite::fuzz
