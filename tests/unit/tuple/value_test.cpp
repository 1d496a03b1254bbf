#include <map>
#include <random>

#include "runtime/tuple/hash.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "runtime/tuple/pack.hpp"
#include "tests/catch.hpp"

using namespace stormlite;

TEST_CASE("text of every length comes back as it went in") {
  std::mt19937 random(1);
  for (size_t size = 0; size < 300; ++size) {
    std::string text(size, ' ');
    for (char& byte : text) byte = static_cast<char>(random());
    const TupleBuilder tuple{text, Value::of_bytes(text), 7};
    REQUIRE(tuple.view()[0].text() == text);
    REQUIRE(tuple.view()[1].bytes() == text);
    REQUIRE(tuple.view()[2].integer() == 7);
  }
}

TEST_CASE("a tuple cut short is an error") {
  const std::string whole = TupleBuilder{std::string(200, 'x')}.str();
  for (size_t size = 1; size < whole.size(); ++size)
    REQUIRE_THROWS_AS(TupleView(std::string_view(whole).substr(0, size)).size(), Error);
}

TEST_CASE("values are written as JSON without loss") {
  TupleBuilder list;
  list.open_list();
  for (const Value value : {Value(), Value(true), Value(false), Value(INT64_MAX), Value(2.0), Value("é\"\n\xff\x01"),
                            Value::of_bytes("hi")})
    list.add(value);
  list.open_object();
  list.add("a");
  list.add(1);
  list.close();
  list.close();
  CHECK(to_json(list.view()[0]) == R"([null,true,false,9223372036854775807,2.0,"é\"\n\udcff\u0001","aGk=",{"a":1}])");
}

TEST_CASE("nesting past the limit is refused") {
  TupleBuilder deep;
  for (size_t level = 0; level < max_nesting; ++level) deep.open_list();
  CHECK_THROWS_AS(deep.open_list(), Error);
}

TEST_CASE("the keys 42 and \"42\" differ") { CHECK(TupleBuilder{42}.str() != TupleBuilder{"42"}.str()); }

TEST_CASE("a key has the fields that were named, even if one is named twice") {
  const TupleBuilder tuple{"a", "b"};
  CHECK(KeyPicker({0, 1}, 2)(tuple.view()).encoded() == tuple.str());
  CHECK(KeyPicker({1, 0}, 2)(tuple.view()).encoded() == TupleBuilder{"b", "a"}.str());
  CHECK(KeyPicker({0, 0}, 2)(tuple.view()).encoded() == TupleBuilder{"a", "a"}.str());
}

TEST_CASE("the key hash, which checkpoints depend on, does not change") {
  CHECK(hash_key(TupleBuilder{42}.view(), 1) == 0x0DC3B5BE5000F470U);
  CHECK(hash_key(TupleBuilder{"storm"}.view(), 1) == 0x6987A660B7CE2A19U);
  CHECK(hash_key(TupleBuilder{""}.view(), 1) == 0x2D06800538D394C2U);
}

TEST_CASE("a struct comes back as it was packed") {
  struct Sample {
    std::map<std::string, std::vector<int>> lists;
    std::optional<double> maybe;
    std::variant<bool, std::string> either;
    std::chrono::milliseconds span;
    bool operator==(const Sample&) const = default;
  };
  const Sample sample{{{"a", {1, -2}}, {"b", {}}}, 0.5, std::string("x"), std::chrono::milliseconds(3)};
  CHECK(unpacked<Sample>(packed(sample)) == sample);
  CHECK_THROWS_AS(unpacked<Sample>(packed(sample).substr(0, 20)), Error);
}
