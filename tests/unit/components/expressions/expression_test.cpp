#include "runtime/components/expressions/expression.hpp"

#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/catch.hpp"

using namespace stormlite;

namespace {

// The result as JSON, or the error after "invalid: " or "rejected: ".
std::string result_of(const std::string& source) {
  TupleBuilder record;
  JsonReader().read(R"({"id": 9007199254740993, "n": 7, "nine": "9", "ten": "10", "zip": "007", "none": null,
                        "huge": "18446744073709551615", "path": "/api/x", "type": "t", "Unit Price": 2.5,
                        "least": -9223372036854775808, "gaps": [1, null, 3, null], "blank": "", "bare": {},
                        "user.id": 4, "user": {"tags": ["a", "b"], "end": 1}})",
                    record);
  InputStream stream;
  TupleBuilder values;
  for_each_member(record.view()[0], [&](std::string_view name, Value value) {
    stream.fields.emplace_back(name);
    values.add(value);
  });
  try {
    TupleBuilder result;
    Expression(source, {stream}).add_result({values.view()}, result);
    return to_json(result.view()[0]);
  } catch (const Reject& error) {
    return std::string("rejected: ") + error.what();
  } catch (const Error& error) {
    return std::string("invalid: ") + error.what();
  }
}

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

void check_results(Cases cases) {
  for (const auto& [source, expected] : cases) {
    INFO(source);
    CHECK(result_of(source) == expected);
  }
}

void check_errors(const std::string& kind, Cases cases) {
  for (const auto& [source, words] : cases) {
    const std::string result = result_of(source);
    INFO(result);
    CHECK(result.starts_with(kind));
    CHECK(result.find(words) != std::string::npos);
  }
}

}  // namespace

TEST_CASE("operators bind as in Lua") {
  check_results({{"1 + n * 2 - 3 - 1", "11"},
                 {"-2 ^ 2", "-4.0"},
                 {"2 ^ 3 ^ 2", "512.0"},
                 {"2 ^ -1", "0.5"},
                 {"n // 2 .. 'x' .. n % 4", R"("3x3")"},
                 {"not (n > 9) and #path == 6 or 0", "true"},
                 {"n == 1 or 7 == n and 'yes' or 'no'", R"("yes")"},
                 {"1 << 2 + 1 | 1", "9"},
                 {"n != 7 or none ~= null", "false"},
                 {"1e-1 + .5 + 0x10", "16.6"}});
}

TEST_CASE("64-bit integers are neither rounded nor wrapped") {
  check_results({{"id + 2", "9007199254740995"},
                 {"id == 9007199254740992", "false"},
                 {"id == 9007199254740993", "true"},
                 {"id > 9007199254740992.0", "true"},
                 {"tostring(id) + 0", "9007199254740993"},
                 {"math.floor(tostring(id))", "9007199254740993"},
                 {"tostring(id) % 10", "3"},
                 {"round(id)", "9007199254740993"},
                 {"math.fmod(tostring(id), 10)", "3"},
                 {"math.modf(tostring(id))", "9007199254740993"},
                 {"math.tointeger(tostring(id))", "9007199254740993"},
                 {"math.tointeger('-9223372036854775809')", "null"},
                 {"math.abs(-id)", "9007199254740993"},
                 {"0x7fffffffffffffff", "9223372036854775807"},
                 {"tonumber(huge)", "null"}});
  check_errors("rejected", {{"id * id", "beyond the 64-bit"}, {"huge % 10", "huge is \"18446744073709551615\""}});
  check_errors("rejected", {{"math.abs(least)", "beyond the 64-bit"},
                            {"round(least, -1)", "beyond the 64-bit"},
                            {"math.fmod(huge, 10)", "within 64 bits"}});
  for (const char* literal : {"18446744073709551615", "0xffffffffffffffffff", "0X8000000000000000"})
    check_errors("invalid", {{literal, "beyond the 64-bit"}});
}

TEST_CASE("round takes halves away from zero, also before the point") {
  check_results({{"{round(id, -1), round(id, 2), round(id, -18)}", "[9007199254740990,9007199254740993,0]"},
                 {"{round(15, -1), round(-15, -1), round(-14, -1), round(ten, -2)}", "[20,-20,-10,0]"},
                 {"{round(1250.0, -2), round(2.5), round(4503599627370497.0)}", "[1300.0,3,4503599627370497]"},
                 {"round(1e300, 20) == 1e300", "true"}});
  check_errors("rejected", {{"round(n, 0.5)", "whole number of digits"}});
}

TEST_CASE("a null does not cut a list short") {
  check_results({{"#gaps", "4"},
                 {"gaps[#gaps - 1]", "3"},
                 {"{gaps, bare, {}, {a = none}}", "[[1,null,3,null],{},[],{}]"},
                 {"{none, n, none}", "[null,7,null]"},
                 {"#{n, none}", "2"},
                 {"{0, table.unpack(gaps, 1, 3)}", "[0,1,null,3]"},
                 {"one_of(3, table.unpack(gaps))", "true"}});
  check_errors("rejected", {{"table.concat(gaps, ',')", "index 2"},
                            {"table.concat({path, none})", "index 2"},
                            {"math.max(1, none, 3)", "none is null"}});
}

TEST_CASE("an error's advice fits what was lacking") {
  for (const char* source : {"contains(none, 'a')", "none .. blank", "none:lower()", "replace(path, 'a', none)"})
    check_errors("rejected", {{source, "(none or '')"}});
  for (const char* source : {"tostring(user)", "string.format('%s', gaps)", "('%s'):format(user)"})
    check_errors("rejected", {{source, "has no text"}});
}

TEST_CASE("text that spells a number acts as one, except beside text in an equality") {
  check_results({{"nine < ten", "true"},
                 {"ten > 9", "true"},
                 {"9 <= nine", "true"},
                 {"nine == 9", "true"},
                 {"zip == n", "true"},
                 {"zip == '7'", "false"},
                 {"path == 7", "false"},
                 {"path != '/api/x' or n == 'x' or none != null", "false"},
                 {"n == '7'", "true"},
                 {"nine / 2", "4.5"},
                 {"path < 'a'", "true"},
                 {"nine + ten", "19"},
                 {"math.max(nine, ten, 3)", "10"},
                 {"one_of(nine, 8, 9)", "true"}});
  check_errors("rejected", {{"path > 1", "path is \"/api/x\""},
                            {"none > 1", "none is null"},
                            {"none / 2", "(tonumber(none) or 0)"},
                            {"path + 1", "numbers"}});
}

TEST_CASE("fields, members and the library") {
  check_results({{"field['Unit Price'] * 2", "5.0"},
                 {"user.id + user.end", "5"},
                 {"user.tags[2]:upper()", R"("B")"},
                 {"type .. type(n)", R"("tnumber")"},
                 {"path:match('^/(%w+)') == 'api' and contains(path, '/x')", "true"},
                 {"replace('1,5%', ',', '.') .. replace('a.b', '.', '%')", R"("1.5%a%b")"},
                 {"{b = {n, nine}, ['a'] = round(-2.345, 1)}", R"({"a":-2.3,"b":[7,"9"]})"},
                 {"string.format('%03d', n)", R"("007")"}});
}

TEST_CASE("mistakes are found before any record") {
  check_errors("invalid", {{"", "ends too early"},
                           {"n >", "ends too early"},
                           {"(n", "ends too early"},
                           {"n n", "n is out of place"},
                           {"n > 1 && n < 3", "write and in place of &&"},
                           {"path == 'a", "never closed"},
                           {"not n == 7", "write not (a == b)"},
                           {"1 < n < 9", "do not chain"},
                           {"path == 'a' or path == 'b' or 'c'", "one_of"},
                           {"path.lower()", "text:lower()"},
                           {"path:startswith('/')", "no method \"startswith\"; it has: byte"},
                           {"Unit Price > 1", "write field['Unit Price']"},
                           {"path == api", "as in 'api'"},
                           {"none == None", "write null in place of None"},
                           {"n !== 1", "write != in place of !=="},
                           {"1x", "malformed number"},
                           {"m > 1", "no field \"m\""},
                           {"math.flor(n)", "no math.flor"},
                           {"lower(path)", "no function \"lower\""}});
  CHECK(result_of(std::string(1000, '(') + "1" + std::string(1000, ')')).find("nested") != std::string::npos);
}

TEST_CASE("an expression can only compute") {
  check_errors("invalid", {{"io.read()", "no field \"io\""},
                           {"os.time()", "no field \"os\""},
                           {"_G", "no field"},
                           {"load('return 1')", "no function"},
                           {"dofile('x')", "no function"},
                           {"math.random()", "no math.random"},
                           {"(function() return 1 end)()", "cannot define a function"}});
  check_errors("rejected", {{"path:rep(100000000)", "not enough memory"}, {"path.rep", "not a value"}});
}
