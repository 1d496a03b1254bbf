#include "runtime/components/python/marshal.hpp"

#include "runtime/tuple/json_reader.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

// The input is a value, and then a row.
void read_marshalled(std::string_view input) {
  python::MarshalReader reader(input);
  try {
    const Value value = reader.value();
    Buffer written;
    python::write_value(written, value);
    python::MarshalReader again(written.view());
    invariant(surely([&] { return again.value(); }) == value);
  } catch (const python::Unfit&) {
    python::MarshalReader skipper(input);
    skipper.skip();
    invariant(skipper.done() == reader.done());
  }
  const TupleView row = reader.row({"default", {"price", "id"}});
  invariant(surely([&] { return row.size(); }) == 2);
}

Inputs marshal_seeds() {
  Inputs seeds;
  for (const std::string& json : json_samples()) {
    TupleBuilder values;
    JsonReader().read(json, values);
    values.open_object();
    for (const Value part : {Value("id"), Value("caf\xE9"), Value("price"), Value::of_bytes("\xFF")}) values.add(part);
    values.close();
    Buffer written;
    for (const Value value : values.view()) python::write_value(written, value);
    seeds.emplace_back(written.view());
  }
  return seeds;
}

const Fuzzed registration({.name = "marshal", .run = read_marshalled, .seeds = marshal_seeds});

}  // namespace
}  // namespace stormlite::fuzz
