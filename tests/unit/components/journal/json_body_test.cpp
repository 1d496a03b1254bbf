#include "runtime/components/journal/json_body.hpp"

#include <algorithm>

#include "tests/catch.hpp"

namespace stormlite {
namespace {

// With "|" after each record, and "~" where a line feed was.
std::string records_in(std::string body) {
  journal::make_json_lines(body);
  std::ranges::replace(body, '\n', '|');
  std::ranges::replace(body, '\t', '~');
  return body;
}

TEST_CASE("each item of a list is a record, whatever is wrong with another") {
  CHECK(records_in("[{\"a\":[1,2]}, {\"a\":\"\xFF\"},\n{\"a\":tru},5]") ==
        "{\"a\":[1,2]}|{\"a\":\"\xFF\"}|{\"a\":tru}|5|");
  CHECK(records_in(R"([{"a":"],\"\\"},{"b":99999999999999999999}])") ==
        R"({"a":"],\"\\"}|{"b":99999999999999999999}|)");
  CHECK(records_in("[\n{\"a\":\"x\ny\"},\n{\"a\":1}\n]") == R"({"a":"x~y"}|{"a":1}|)");
  CHECK(records_in(" [ ]\n").empty());
}

TEST_CASE("no part of a broken value is a record") {
  for (std::string body : {"{\n\"a\":7,\n\"c\":\n{\"a\":6}\n,}", "{\n\"c\"\n{\"a\":6}\n}", "{\n\"c\":\n{\"a\":6}",
                           "{\"b\":{}\n,\"c\":\n{\"a\":6}\n}", "\"c\":\n{\"a\":6}\n}", "[\n{\"c\":[\n{\"a\":6}\n]"}) {
    const std::string records = records_in(body);
    std::ranges::replace(body, '\n', '~');
    CHECK(records == body + '|');
  }
}

TEST_CASE("values that follow each other are records, also after a line that was cut short") {
  CHECK(records_in("{\n\"a\":1\n}\n{\n\"a\":2\n}") == R"({~"a":1~}|{~"a":2~}|)");
  CHECK(records_in("{\"a\":\"x,\n{\"a\":1}\noops\n{\"a\":2\n{\"a\":3}") == R"({"a":"x,|{"a":1}|oops|{"a":2|{"a":3}|)");
}

}  // namespace
}  // namespace stormlite
