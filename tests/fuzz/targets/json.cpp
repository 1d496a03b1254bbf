// Each line is a record. A field reader that has learnt a layout from the earlier ones must agree with a new one.
#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

const std::vector<std::string> paths{"id", "user.name", "user.tags.0", "price", "user.tags"};

std::optional<std::string> fields_in(std::string_view record, JsonFieldReader& reader) {
  try {
    TupleBuilder fields;
    for (const Value value : reader.read(record)) fields.add(value);
    for (size_t path = 0; path < paths.size(); ++path) fields.add(reader.found(path));
    return fields.str();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void check_round_trip(std::string_view record) {
  JsonReader reader;
  TupleBuilder first;
  TupleBuilder second;
  reader.read(record, first);
  surely([&] { reader.read(to_json(first.view()[0]), second); });
  invariant(first.view() == second.view());
}

void read_records(std::string_view input) {
  JsonFieldReader seasoned(paths);
  std::string_view record;
  for (; !input.empty(); input.remove_prefix(std::min(input.size(), record.size() + 1))) {
    record = input.substr(0, input.find('\n'));
    JsonFieldReader novice(paths);
    const auto expected = fields_in(record, novice);
    for (int repeat = 0; repeat < 4; ++repeat) invariant(fields_in(record, seasoned) == expected);
  }
  check_round_trip(record);
}

Inputs json_seeds() {
  Inputs seeds{R"({"id":1,"price":2.5,"user":{"name":"a"},"x":true})"};
  for (const std::string& json : json_samples()) seeds.push_back(json);
  for (std::string& seed : seeds) seed += '\n' + seed;
  return seeds;
}

const Fuzzed registration({.name = "json", .run = read_records, .seeds = json_seeds});

}  // namespace
}  // namespace stormlite::fuzz
