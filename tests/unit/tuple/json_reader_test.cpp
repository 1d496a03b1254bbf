#include "runtime/tuple/json_reader.hpp"

#include <functional>
#include <random>

#include "runtime/tuple/json_layout.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/catch.hpp"

using namespace stormlite;

namespace {

std::string reread(std::string_view text) {
  TupleBuilder value;
  JsonReader().read(text, value);
  std::string json = to_json(value.view()[0]);
  std::erase(json, ' ');
  return json;
}

std::string taken_by(JsonFieldReader& reader, std::string_view text) {
  const auto values = reader.read(text);
  std::string all;
  for (size_t i = 0; i < values.size(); ++i) all += (reader.found(i) ? to_json(values[i]) : "missing") + ";";
  return all;
}

std::string taken(const std::vector<std::string>& paths, std::string_view text) {
  JsonFieldReader reader(paths);
  std::string all = taken_by(reader, text);
  std::erase(all, ' ');
  return all;
}

template <class Call>
bool fails_with(std::string_view words, Call call) {
  try {
    call();
  } catch (const Error& error) {
    UNSCOPED_INFO(error.what());
    return std::string_view(error.what()).find(words) != std::string_view::npos;
  }
  return false;
}

}  // namespace

TEST_CASE("JSON comes back as it went in") {
  for (const char* text : {"null", "true", "9223372036854775807", "-9223372036854775808", "1.5", R"("é\n")", "[]",
                           R"({"a":[1,{"b":null}],"":{}})"})
    CHECK(reread(text) == text);
}

TEST_CASE("JSON that cannot be held exactly is refused with the cause") {
  CHECK(fails_with("empty", [] { reread(" "); }));
  CHECK(fails_with("UTF-8", [] { reread("\"\xff\""); }));
  CHECK(fails_with("not JSON", [] { reread("{} {}"); }));
  for (const char* text : {R"({"a": NaN})", "[1, -Infinity]"}) CHECK(fails_with("no NaN", [&] { reread(text); }));
  CHECK(fails_with("number", [] { reread("[0099999999999999999999]"); }));
  for (const std::string number : {"9223372036854775808", "-9223372036854775809", "123456789012345678901234567890"})
    CHECK(fails_with("\"id\" holds an integer beyond", [&] { reread("{\"id\":" + number + "}"); }));

  const auto nested = [](size_t depth) { return std::string(depth, '[') + "1" + std::string(depth, ']'); };
  CHECK(reread(nested(max_nesting)) == nested(max_nesting));
  CHECK(fails_with("nested", [&] { reread(nested(max_nesting + 1)); }));
  CHECK(fails_with("nested", [&] { reread(nested(100'000)); }));
}

TEST_CASE("fields are taken by path") {
  CHECK(taken({"b", "a", "c", "a"}, R"({"a":1,"b":null,"a":2})") == "null;2;missing;2;");
  CHECK(taken({"u.tags.1", "u", "u.tags.2", "u.x.y"}, R"({"u":{"tags":["p","q"],"x":3}})") ==
        R"("q";{"tags":["p","q"],"x":3};missing;missing;)");
  for (const char* text : {R"({"a.b.c":1})", R"({"a":{"b.c":1}})", R"({"a.b":{"c":1}})", R"({"a":{"b":{"c":1}}})"})
    CHECK(taken({"a.b.c"}, text) == "1;");
}

TEST_CASE("a record is checked in full, but a huge integer matters only if taken") {
  CHECK(fails_with("not JSON", [] { taken({"a"}, R"({"a":1,"b":tru})"); }));
  CHECK(fails_with("JSON object", [] { taken({"a"}, "[1]"); }));
  CHECK(taken({"a"}, R"({"a":"\"99999999999999999999999","b":99999999999999999999999})") ==
        R"("\"99999999999999999999999";)");
}

TEST_CASE("what is within the grammar but cannot be read is named") {
  CHECK(fails_with("too large for a double, -1e400", [] { taken({"a"}, R"({"a":"1e999","z":-1e400})"); }));
  CHECK(fails_with(R"(holds \ud83e, half)", [] { taken({"a"}, R"({"a":"\ud83d\ude00","z":"\ud83e"})"); }));
  CHECK(fails_with(R"(holds \uDE00, half)", [] { taken({"a"}, R"({"z":"\\ud83d\uDE00"})"); }));
  CHECK(fails_with("wrong \\ escape", [] { taken({"a"}, R"({"z":"\ud83d\ude00\q"})"); }));
}

TEST_CASE("of a repeated member the last counts, with all that is in it") {
  JsonFieldReader reader(std::vector<std::string>{"c.x"});
  for (int round = 0; round < 3; ++round) {
    for (const std::string last : {"2", "null", "{}", R"({"y":2})", "[1]"}) {
      CHECK(taken_by(reader, R"({"c":{"x":1},"c":)" + last + "}") == "missing;");
      CHECK(taken_by(reader, R"({"c":)" + last + R"(,"c":{"x":1}})") == "1;");
    }
    CHECK(taken_by(reader, R"({"c.x":1,"c":{"x":2},"c":3})") == "1;");
  }
}

TEST_CASE("a field of one record does not show in the next") {
  JsonFieldReader reader(std::vector<std::string>{"a", "b"});
  reader.read(R"({"a":1,"b":2})");
  CHECK(reader.found(1));
  CHECK(reader.read(R"({"a":1})")[1].is(Type::null));
  CHECK(reader.found(0));
  CHECK(!reader.found(1));
}

TEST_CASE("a layout matches other scalars and other orders of members, and nothing else") {
  JsonLayout layout(std::vector<std::string>{"b.0", "c"});
  REQUIRE(layout.learn(R"({"a": 1, "b": ["x", null], "d": 2})"));
  REQUIRE(layout.learn(R"({"a": 1, "c": 2, "d": 3})"));
  CHECK(!layout.learn(R"({"a": 1, "d": 3})"));
  std::array<Value, 2> fields;
  const auto match = [&](const std::string& text) {
    const std::string padded = text + std::string(JsonLayout::padding, '\0');
    const auto [end, found] = layout.match(padded.data(), fields);
    return end == padded.data() + text.size() ? std::optional(found) : std::nullopt;
  };
  CHECK(match(R"({"a": "é\n", "b": [-2.5, true], "d": 0})") == 0b01);
  CHECK(fields[0] == Value(-2.5));
  CHECK(match(R"({"a": 1, "d": 2, "c": 9223372036854775807})") == 0b10);
  CHECK(fields[1] == Value(INT64_MAX));
  CHECK(!match(R"({"a": 1, "e": 2})"));
  CHECK(!match(R"({"a": 1, "b": ["x", null, "d": 2})"));
  CHECK(!match(R"({"a": 1, "d": 2}})"));
}

TEST_CASE("a reader that has learnt a layout agrees with a new one on records of random shape") {
  const std::vector<std::string> paths{"a", "b.a", "b.1", "b.01", "b.b.0.a", "b..a", "1"};
  const std::vector<std::string> names{"a", "b", "b", "b.a", "b.b", "1", "", R"(\u0061)"};
  const std::vector<std::string> scalars{"1", "-2.5", "null", R"("x")", "9223372036854775807", "[]", "{}"};
  std::mt19937 random(11);
  const std::function<std::string(int, bool)> container = [&](int depth, bool is_list) {
    std::string text = is_list ? "[" : "{";
    for (auto left = 1 + random() % 2; left > 0; --left) {
      if (!is_list) text += '"' + names[random() % names.size()] + "\":";
      text += depth > 0 && random() % 3 == 0 ? container(depth - 1, random() % 2 == 0) : scalars[random() % 7];
      text += left > 1 ? ',' : is_list ? ']' : '}';
    }
    return text;
  };
  for (int round = 0; round < 100; ++round) {
    JsonFieldReader seasoned(paths);
    for (int trial = 0; trial < 200; ++trial) {
      const std::string text = container(round % 4, false);
      JsonFieldReader fresh(paths);
      INFO(text);
      const std::string expected = taken_by(fresh, text);
      for (int i = 0; i < 2; ++i) REQUIRE(taken_by(seasoned, text) == expected);
    }
  }
}

TEST_CASE("a reader that has learnt a layout agrees with a new one on damaged records") {
  const std::vector<std::string> paths{"n", "user.name", "tags.1", "x", "absent"};
  const std::vector<std::string> records{
      R"({"n":-120,"user":{"name":"Zoë","a rather long member name":"x\ty"},"tags":[true,null,false],"x":0.25})",
      R"({ "x" : 0 , "skipped" : 10.5 , "n" : 922337203685477580 , "q" : "€" , "n2" : -0 } )"};
  const std::string noise = std::string("\"\\{}[]:,-+.eE0189 tnfu/\t\x7f\x80\xc3\xed") + '\0';
  const auto outcome = [](JsonFieldReader& reader, const std::string& text) {
    try {
      return taken_by(reader, text);
    } catch (const Error& error) {
      return std::string(error.what());
    }
  };
  std::mt19937 random(7);
  std::optional<JsonFieldReader> seasoned;
  int shortcuts = 0;
  for (int trial = 0; trial < 30'000; ++trial) {
    if (trial % 50 == 0) seasoned.emplace(paths);
    std::string text = records[random() % records.size()];
    for (int i = 0; i < 2; ++i) seasoned->read(text);
    for (auto edits = 1 + random() % 2; edits > 0; --edits)
      text.replace(random() % (text.size() + 1), random() % 2, random() % 2, noise[random() % noise.size()]);
    JsonFieldReader fresh(paths);
    INFO(text);
    REQUIRE(outcome(*seasoned, text) == outcome(fresh, text));
    const std::string lines = text + "\r\n{";
    const std::string padded = lines + std::string(JsonFieldReader::padding, '\0');
    const auto [values, size] = seasoned->read_line({padded.data(), lines.size()});
    if (size == 0) continue;
    ++shortcuts;
    REQUIRE(size == lines.size() - 1);
    REQUIRE(std::ranges::equal(std::span(values, paths.size()), fresh.read(text)));
  }
  CHECK(shortcuts > 1000);
}
