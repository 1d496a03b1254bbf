#include <random>

#include "tests/unit/components/spout_driver.hpp"

namespace stormlite {
namespace {

using namespace std::string_literals;

struct OneFile : SpoutDriver {
  OneFile(std::string_view text, const std::string& options) : SpoutDriver("file", R"({"path": "in")" + options + "}") {
    write("in", text);
  }
};

Texts records_of(std::string_view text, const std::string& options = "") { return OneFile(text, options).read_all(); }

const std::string csv = R"(, "format": "csv")";
const std::string jsonl = R"(, "format": "jsonl")";

TEST_CASE("lines keep their bytes, but not their ends") {
  CHECK(records_of("a\n\n \xFF\0b\rc\n"s) == Texts{"a", "", " \xFF\0b\rc"s});
  for (const char* text : {"a\nb\n", "a\nb", "a\r\nb\r\n", "a\r\nb\n", "a\rb\r", "\357\273\277a\nb\n"})
    CHECK(records_of(text) == Texts{"a", "b"});
  CHECK(records_of("\357\273\277a\r\n", R"(, "verbatim": true)") == Texts{"\357\273\277a\r"});
  CHECK(records_of("").empty());
}

TEST_CASE("the longest line that fits a tuple is delivered, and a longer one is one dead letter") {
  const std::string longest(max_tuple_bytes - 5, 'x');
  OneFile input(longest + "\n" + longest + "x\nnext\n" + longest + longest, "");
  CHECK((input.read_all() == Texts{longest, "!in:2", "next", "!in:4"}));
  CHECK(input.errors.front().find("16 MiB") != std::string::npos);
}

TEST_CASE("an encoding is converted, and what is not text is refused with the cause") {
  const std::string utf16 = "\xFF\xFEZ\0\xEB\0\r\0\n\0\x0A\x01\n\0"s;
  CHECK(records_of(utf16, R"(, "encoding": "UTF-16")") == Texts{"Zë", "Ċ"});
  CHECK(records_of("n\nZo\xEB\n\x81\n\x80\n", csv + R"(, "encoding": "windows-1252")") == Texts{"Zoë", "!in:3", "€"});
  CHECK(records_of("n\nZo\xEB\nAl\n", csv) == Texts{"!in:2", "Al"});
  CHECK_REFUSED(records_of(utf16), "UTF-16");
  CHECK_REFUSED(records_of("\x28\xB5\x2F\xFD..."), "zstd");
  CHECK_REFUSED(records_of("PK\x03\x04...", csv), "workbook");
  CHECK_REFUSED(records_of("a\n", R"(, "encoding": "klingon")"), "iconv -l");
}

TEST_CASE("a file that ends within a character has a dead letter for its last line") {
  const std::string utf16 = R"(, "encoding": "UTF-16")";
  CHECK(records_of("id,name\n1,a\n2,ab\x82", csv + R"(, "encoding": "SHIFT_JIS")") == Texts{"1|a", "!in:3"});
  CHECK(records_of("\xFF\xFEx\0\n\0y\0z"s, utf16) == Texts{"x", "!in:2"});
  CHECK(records_of("\xFF\xFEx\0\n\0z"s, utf16) == Texts{"x", "!in:2"});
  CHECK(records_of("\xFF\xFEx\0z"s, utf16) == Texts{"!in:1"});
  CHECK(records_of("a\n\xE0", R"(, "encoding": "windows-1255")") == Texts{"a", "\u05D0"});
}

TEST_CASE("a byte-order mark overrules the encoding") {
  const std::string western = csv + R"(, "encoding": "windows-1252")";
  CHECK(records_of("\357\273\277n\né\n", western) == Texts{"é"});
  CHECK(records_of("\xFE\xFF\0n\0\n\0\xE9\0\n"s, western) == Texts{"é"});
  OneFile damaged("n\n\x81\n", western);
  damaged.read_all();
  CHECK(damaged.errors.at(0).find("not valid in windows-1252") != std::string::npos);
}

TEST_CASE("NaN and Infinity are refused by name") {
  OneFile input("{\"a\":1}\n{\"a\":NaN}\n{\"a\": Infinity}\n{\"a\":[-Infinity]}\n", jsonl + R"(, "outputs": ["a"])");
  CHECK(input.read_all() == Texts{"1", "!in:2", "!in:3", "!in:4"});
  for (const std::string& error : input.errors) CHECK(error.find("no NaN or Infinity") != std::string::npos);
}

TEST_CASE("JSON Lines") {
  const std::string text = "{\"a\":9007199254740993,\"u\":{\"id\":\"x\"}}\r\n\n  \n{\"a\":\n[1]\n{\"u\":{\"id\":2.5}}";
  OneFile chosen(text, jsonl + R"(, "outputs": ["u.id", "a"])");
  CHECK(chosen.read_all() == Texts{"x|9007199254740993", "!in:4", "!in:5", "2.5|null"});
  CHECK(chosen.places.back() == "in:6");

  OneFile all("{\"a\":1}\n{\"b\":2,\"a\":3}\n" + std::string(200'000, '\n') + "{\"c\":1}\n", jsonl);
  CHECK(all.read_all() == Texts{"1|null", "3|2", "!in:200003"});
  CHECK(all.fields == Texts{"a", "b"});

  CHECK_REFUSED(records_of("{\"Id\":1}\n", jsonl + R"(, "outputs": ["id"])"), "write \"Id\"");
  CHECK_REFUSED(records_of("[\n {\"a\": 1},\n {\"a\": 2}\n]\n", jsonl), "jq");
  CHECK_REFUSED(records_of("", jsonl), "outputs");
}

TEST_CASE("a table reads the same however it was saved") {
  const std::string text =
      GENERATE("id,name\n00123,\"a, b\"\n2,c\n", "\357\273\277id,name\r\n00123,\"a, b\"\r\n2,c",
               "id,name\r00123,\"a, b\"\r2,c\r", "id;name\n00123;a, b\n2;c\n", "id\tname\n00123\ta, b\n2\tc\n",
               "id|name\n00123|a, b\n2|c\n", "\"id\",\"name\"\n\"00123\",\"a, b\"\n\"2\",\"c\"\n",
               "id, name\n00123, \"a, b\"\n2, c\n", "\nid ,name ,\n00123,\"a, b\",\n\n,,\n  \n2,c,\n,,\n",
               "Orders,\n,\nid,name\n00123,\"a, b\"\n2,c\n", "Orders, by day\nid;name\n00123;a, b\n2;c\n",
               "sep=;\nid;name\n00123;a, b\n2;c\n");
  CAPTURE(text);
  OneFile guessed(text, csv);
  CHECK(guessed.read_all() == Texts{"00123|a, b", "2|c"});
  CHECK(guessed.fields == Texts{"id", "name"});
  CHECK(records_of(text, csv + R"(, "outputs": ["NAME", "id"])") == Texts{"a, b|00123", "c|2"});
}

TEST_CASE("headers") {
  OneFile odd(",a,a\n0,1,2\n", csv);
  CHECK(odd.read_all() == Texts{"0|1|2"});
  CHECK(odd.fields == Texts{"column_1", "a", "a_2"});
  CHECK(records_of("a;b\n1,5;2,5\n", csv) == Texts{"1,5|2,5"});
  CHECK(records_of("1;2\n3;4\n", csv + R"(, "header": false, "outputs": ["a", "b"])") == Texts{"1|2", "3|4"});
  CHECK(records_of("a:b\n1,2:3\n", csv + R"(, "delimiter": ":")") == Texts{"1,2|3"});
  CHECK(records_of("a,b\n", csv).empty());
  CHECK_REFUSED(records_of("a,b\n1,2\n", csv + R"(, "outputs": ["a", "c"])"), "no column \"c\"");
  CHECK_REFUSED(records_of("who,,what,\na,b,c,d\n1,2,3,4\n", csv), "which row is the header");
}

TEST_CASE("a made-up column name is one that is free") {
  OneFile input(",id,id,id_2,column_1,id\n1,2,3,4,5,6\n", csv);
  CHECK(input.read_all() == Texts{"1|2|3|4|5|6"});
  CHECK(input.fields == Texts{"column_1_2", "id", "id_3", "id_2", "column_1", "id_4"});
}

TEST_CASE("a title as wide as the table is passed over, refused or pointed out") {
  for (const std::string title : {"Account,12345", "Exported:,today", "From,2024-01-01"}) {
    OneFile input(title + "\n\nid,name\n1,a\n", csv);
    CHECK(input.read_all() == Texts{"1|a"});
    CHECK(input.events == Texts{"in: passed over what is above the header in line 3"});
  }
  CHECK_REFUSED(records_of("Account,12345\nOwner,Al\n\nid,name\n1,a\n", csv), "may be titles");
  CHECK(records_of("name,2024\nAl,1\n\nBo,2\n", csv) == Texts{"Al|1", "Bo|2"});
  OneFile unclear("Owner,Al\n\nname,city\nBo,Rome\n", csv);
  CHECK(unclear.read_all().size() == 2);
  CHECK(unclear.events.at(0).starts_with("in:1 is taken for the header"));
  CHECK_REFUSED(records_of("id,name\n1,a\n2,b,c\n3,d,e\n4,f,g\n", csv), "most rows have 3 cells");
}

TEST_CASE("rows of units and of totals are read, and pointed out") {
  OneFile input("item,weight\n,kg\nnails,2.5\nTotal:,2.5\n", csv);
  CHECK(input.read_all() == Texts{"|kg", "nails|2.5", "Total:|2.5"});
  REQUIRE(input.events.size() == 2);
  CHECK(input.events[0].starts_with("in:2 looks like a row of units"));
  CHECK(input.events[1].starts_with("in:4 looks like a row of totals"));

  OneFile plain("item,weight\nsumac,n/a\nnails,2.5\n", csv);
  plain.read_all();
  CHECK(plain.events.empty());
}

TEST_CASE("a bad row is one dead letter with its line") {
  OneFile input("a,b\n1,\"x\ny\"\n2\n3,\"open\n4,5\" pipe\n\n6,\"z\"\n7,8,9\n10,\"a\"b\n11,\"end\n12,c\n", csv);
  // The quote that opens in line 5 seems to close in line 6, but text follows it there.
  CHECK(input.read_all() ==
        Texts{"1|x\ny", "!in:4", "!in:5", "4|5\" pipe", "6|z", "!in:9", "!in:10", "!in:11", "12|c"});
  CHECK(input.places[4] == "in:8");
}

TEST_CASE("random tables come back as written, through any number of resumes") {
  const auto seed = GENERATE(range(0U, 3U));
  CAPTURE(seed);
  std::mt19937 dice(seed);
  std::string text = "a,b,c\r\n";
  Texts expected;
  while (text.size() < 300'000) {
    std::string record;
    for (const char end : {',', ',', '\n'}) {
      std::string cell = end == '\n' ? "z" : "";
      std::string quoted = '"' + cell;
      for (auto length = dice() % 40; length > 0; --length) {
        cell += "abcdefgh ;,\"\n\r"[dice() % (seed == 0 ? 10 : 14)];
        quoted.append(cell.back() == '"' ? 2 : 1, cell.back());
      }
      text += (cell.find_first_of(",\"\r\n") == std::string::npos ? cell : quoted + '"') + end;
      record += cell + (end == ',' ? "|" : "");
    }
    expected.push_back(record);
  }
  OneFile input(text, csv + R"(, "outputs": ["a", "b", "c"])");
  for (input.start(); input.turn(1 + dice() % 500);) dice() % 3 == 0 ? input.start() : input.checkpoint();
  CHECK((input.records == expected));
}

}  // namespace
}  // namespace stormlite
