#include "runtime/tuple/json_reader.hpp"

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

std::string taken(const std::vector<std::string>& paths, std::string_view text) {
  JsonFieldReader reader(paths);
  const auto values = reader.read(text);
  std::string all;
  for (size_t i = 0; i < paths.size(); ++i) all += (reader.found(i) ? to_json(values[i]) : "missing") + ";";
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

TEST_CASE("a field of one record does not show in the next") {
  JsonFieldReader reader(std::vector<std::string>{"a", "b"});
  reader.read(R"({"a":1,"b":2})");
  CHECK(!reader.first_missing());
  CHECK(reader.read(R"({"a":1})")[1].is(Type::null));
  CHECK(reader.first_missing() == 1);
}
