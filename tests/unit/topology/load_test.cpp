#include <fstream>
#include <random>

#include <unistd.h>

#include "runtime/topology/document.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/unit/topology/fixtures.hpp"

namespace stormlite::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

std::string with_options(const std::string& options, const std::string& params = "") {
  return with_bolts(R"("p": {"type": "pass", "inputs": ["s"], )" + options + "}", R"("params": {)" + params + "}");
}

Options options_of(const std::string& options, const std::string& params = "", const Overrides& overrides = {}) {
  return parse(with_options(options, params), overrides).components.at(1).options;
}

std::string with_settings(const std::string& settings) { return with_bolts("", R"("settings": {)" + settings + "}"); }

std::string reading(const std::string& type, const std::string& input, const std::string& more = "") {
  return with_bolts(R"("b": {"type": ")" + type + R"(", "inputs": [{"from": "s")" + input + "}]" + more + "}");
}

InputPlan input_of(const std::string& text) { return parse(text).components.at(1).inputs.at(0); }

TEST_CASE("every mistake is reported at once, in order, at its place") {
  const std::string text =
      "\xEF\xBB\xBF{ // a \"comment\"\r\n"
      "  \"name\": \"t\", /* é */ \"name\": \"u\",\r\n"
      "  \"spouts\": {\"s\": {\"type\": \"source\", \"rate\": -1}},\r\n"
      "  \"bolts\": {\r\n"
      "    \"a\": {\"type\": \"psas\", \"inputs\": [\"s\"], \"whatever\": 1},\r\n"
      "    \"b\": {\"type\": \"keyed\", \"input\": [\"s\"], \"by\": \"c\"},\r\n"
      "    \"c\": {\"type\": \"pass\", \"parallelism\": 2, \"inputs\": [\"S\"]}},\r\n"
      "  \"settings\": {\"akcers\": 1}}";
  CHECK(mistakes_in(text) ==
        std::vector<std::string>{
            R"(/project/t.json:2:24: the key "name" appears twice, first on line 2; remove or rename one)",
            R"(/project/t.json:3:46: "rate" must be a number of at least 0, not -1)",
            R"(/project/t.json:5:19: there is no bolt type "psas"; did you mean "pass"?)",
            R"(/project/t.json:6:28: the bolt "b" has the unknown key "input"; did you mean "inputs"?)",
            R"(/project/t.json:6:38: "s" emits no field "c" to group by; the fields are: a, b)",
            R"(/project/t.json:7:56: the bolt "c" reads from "S", which does not exist; did you mean "s"?)",
            R"(/project/t.json:8:16: "settings" has the unknown key "akcers"; did you mean "ackers"?)"});
}

TEST_CASE("text that is not JSON is refused with the cause") {
  check_refused("", "1:1: the file is empty");
  check_refused(R"({"a": 1,})", "1:8: a comma follows");
  check_refused(R"({"a": 1 "b": 2})", "1:9: a comma is missing");
  check_refused(R"({"a": [1)", "1:7: this bracket is never closed");
  check_refused("{'a': 1}", "1:2: this is not JSON; put keys");
  check_refused("# hello\n{}", "1:1: a comment starts with //");
  check_refused(R"({"a": "C:\data"})", "1:7: this is not JSON: invalid string: forbidden character after backslash");
  check_refused(std::string("\xFF\xFE{\0}\0", 6), "save it as UTF-8");
  check_refused("[]", "a topology is an object");
  check_refused(with_options(R"("any": 9223372036854775808)"), "does not fit in 64 bits");
  CHECK_THROWS_WITH(load_topology("/no/such.json"),
                    "cannot read the topology /no/such.json: No such file or directory");
  CHECK_THROWS_WITH(load_topology("/"), "cannot read the topology /: Is a directory");
}

TEST_CASE("limits") {
  check_refused(with_bolts("") + std::string(max_topology_bytes, ' '), "limit of 1 MiB");
  check_refused(std::string(100'000, '['), "deeper than the limit of 64");
  CHECK_NOTHROW(parse(reading("pass", "", R"(, "parallelism": 254)")));
  check_refused(reading("pass", "", R"(, "parallelism": 255)"), "257 tasks");

  std::string doubling = R"("p0": "xx")", deepening = doubling, unknown = R"("k": 0)";
  for (int i = 1; i < 200; ++i) {
    const std::string key = ", \"p" + std::to_string(i) + "\": ", last = "${p" + std::to_string(i - 1) + "}";
    doubling.append(key).append("\"").append(last).append(last).append("\"");
    deepening.append(key).append("[\"").append(last).append("\"]");
    unknown.append(key).append("0");
  }
  check_refused(with_options(R"("any": 1)", doubling), "passes the limit");
  check_refused(with_options(R"("any": 1)", deepening), "passes the limit");
  CHECK(mistakes_in(with_options(unknown)).back() == "/project/t.json: stopped after 100 mistakes");
}

TEST_CASE("options are checked against their specs") {
  CHECK(options_of(R"("integer": null)").integer("integer") == 7);
  CHECK(options_of(R"("integer": 1e3)").integer("integer") == 1000);
  CHECK(options_of(R"("outputs": "x")").texts("outputs") == std::vector<std::string>{"x"});
  CHECK(to_json(options_of(R"("any": {"z": [1, 2.5], "a": null})").value("any")) == R"({"z":[1,2.5],"a":null})");
  check_refused(with_options(R"("integer": 0)"), "must be an integer from 1 to 2000, not 0");
  check_refused(with_options(R"("integer": 1.5)"), "not 1.5");
  check_refused(with_options(R"("integer": "2")"), "remove the quotes");
  check_refused(with_options(R"("text": 2)"), "put it in double quotes");
  check_refused(with_options(R"("duration": 30)"), R"(like "30s")");
  check_refused(with_options(R"("format": "json")"), R"(did you mean "jsonl"?)");
  check_refused(with_options(R"("outputs": ["a", 1])"), "a list of text");
  check_refused(with_options(R"("outputs": ["a", "a"])"), R"(two fields called "a")");
  check_refused(with_options(R"("path": "")"), "must be a path");
  check_refused(with_options(R"("text": "!x")"), R"(1:109: the bolt "p": "!x" is too loud)");
  check_refused(reading("sink", ""), R"(the bolt "b" needs "path": Where to write.)");
  check_refused(reading("sink", "", R"(, "path": "o", "parallelism": 2)"), "one task: a file has one writer");
  check_refused(reading("source", ""), R"(it is a spout, so move this to "spouts")");
}

TEST_CASE("params keep their type, and text from outside takes the option's") {
  CHECK(options_of(R"("any": "${n}")", R"("n": 3)").integer("any") == 3);
  CHECK(options_of(R"("any": "${n}")", R"("n": 3)", {{{"n", "4"}}}).integer("any") == 4);
  CHECK(options_of(R"("any": "${n}")", R"("n": "3")", {{{"n", "4"}}}).text("any") == "4");
  CHECK(options_of(R"("text": "${n}")", R"("n": 3)", {{{"n", "1.50"}}}).text("text") == "1.50");
  CHECK(options_of(R"("integer": "${n}")", R"("n": "x")", {{{"n", "12"}}}).integer("integer") == 12);
  CHECK(options_of(R"("boolean": "${n}")", R"("n": null)", {{{"n", "true"}}}).boolean("boolean"));
  CHECK(options_of(R"("outputs": "${n}")", R"("n": "x")", {{{"n", R"(["y", "z"])"}}}).texts("outputs").size() == 2);
  CHECK(!options_of(R"("text": "${n}")", R"("n": null)").has("text"));
  CHECK(options_of(R"("text": "$${n} $5 ${m}!")", R"("n": 3, "m": "<${n}>")").text("text") == "${n} $5 <3>!");
  CHECK(options_of(R"("text": "${n}")", R"("n": "")", {{{"n", "${n}"}}}).text("text") == "${n}");

  check_refused(with_options(R"("text": "${inptu}")", R"("input": 1)"), R"(did you mean "input"?)");
  check_refused(with_options(R"("text": "${n")"), "never closed");
  check_refused(with_options(R"("text": "${n}.txt")", R"("n": null)"), "--set n=VALUE");
  check_refused(with_options(R"("text": "${n}.txt")", R"("n": [])"), "cannot be part of a text");
  check_refused(with_options(R"("text": "${n}")", R"("n": "${m}", "m": 1)"), "only those above it");
  check_refused(with_options(R"("any": 1)", R"("input": 1)"), R"(did you mean "input"?)", {{{"imput", "2"}}});
  check_refused(with_options(R"("integer": "${n}")", R"("n": 1)"), R"(not "many")", {{{"n", "many"}}});
}

TEST_CASE("values from the environment are never shown") {
  setenv("TOPOLOGY_LONG", "!hunter2", 1);
  setenv("TOPOLOGY_SHORT", "!z", 1);
  setenv("TOPOLOGY_DIGIT", "1", 1);
  const Topology topology =
      parse(with_options(R"("any": "a${env:TOPOLOGY_LONG}", "integer": "${env:TOPOLOGY_DIGIT}")"));
  CHECK(topology.components[1].options.text("any") == "a!hunter2");
  CHECK(topology.components[1].options.integer("integer") == 1);
  CHECK(topology.redact("task 1 sent !hunter2") == "task 1 sent ***");

  for (const std::string variable : {"TOPOLOGY_LONG", "TOPOLOGY_SHORT"})
    for (const std::string option : {"text", "integer", "duration", "format"})
      CHECK(mistakes_in(with_options('"' + option + R"(": "${p}")", R"("p": "${env:)" + variable + "}\""))[0].find(
                '!') == std::string::npos);
  check_refused(with_options(R"("text": "${env:TOPOLOGY_UNSET}")"), R"("TOPOLOGY_UNSET" is not set)");
  CHECK_NOTHROW(options_of(R"("text": "${p}")", R"("p": "${env:TOPOLOGY_UNSET}")", {{{"p", "x"}}}));
}

TEST_CASE("a relative path is relative to where it was written") {
  const auto path = [](const std::string& written, const Overrides& overrides = {}) {
    return options_of(R"("path": ")" + written + '"', R"("p": "in")", overrides).path("path");
  };
  const Overrides set{{{"p", "given"}}};
  CHECK(path("${p}") == "/project/in");
  CHECK(path("./../other/x") == "/other/x");
  CHECK(path("/link/../x") == "/link/../x");
  CHECK(path("${p}", set) == fs::current_path() / "given");
  CHECK(path("${p}/x", set) == fs::current_path() / "given/x");
  CHECK(path("x/${p}", set) == "/project/x/given");
  CHECK(path("${p}x", {{{"p", ""}}}) == "/project/x");
}

TEST_CASE("settings") {
  const Settings usual = parse(with_settings("")).settings;
  CHECK(usual.hang_timeout == 60s);
  CHECK(usual.max_attempts == 5U);
  const Settings set =
      parse(with_settings(R"("message_timeout": "1m30s", "max_attempts": "unlimited", "ackers": 0, "workers": 2)"))
          .settings;
  CHECK((set.message_timeout == 90s && !set.max_attempts && set.ackers == 0 && set.workers == 2U));
  check_refused(with_settings(R"("max_attempts": 0)"), R"(or write "unlimited")");
  check_refused(with_settings(R"("ackers": 17)"), "from 0 to 16");
  check_refused(with_settings(R"("message_timeout": "0s")"), "at least 10ms");
}

TEST_CASE("names are safe as folder names") {
  for (const char* name : {"", "..", "a/b", "a b", "-x", "a:0", "__system"})
    check_refused(with_bolts(""), "a topology cannot be called", {.name = name});
  for (const std::string name : {"acker", "s", "../x"})
    check_refused(with_bolts('"' + name + R"(": {"type": "pass", "inputs": "s"})"), "a bolt cannot be called");
  CHECK(parse(with_bolts(""), {.name = "other-1.2"}).name == "other-1.2");
  check_refused(R"({"spouts": {"s": {"type": "source"}}})", "needs a name");
  check_refused(R"({"name": "t", "spouts": {}})", "at least one spout");
}

TEST_CASE("components come after what they read, and a cycle is refused with its path") {
  const Topology topology = parse(with_bolts(R"("z": {"type": "pass", "inputs": ["y"]},
      "y": {"type": "pass", "inputs": [{"from": "s", "stream": "errors"}]})"));
  CHECK(topology.components[1].name == "y");
  CHECK(topology.components[1].inputs[0].stream == StreamId{1});
  CHECK(topology.components[2].inputs[0].from == 1);
  CHECK(topology.components[2].input_streams[0].fields == std::vector<std::string>{"why"});

  check_refused(with_bolts(R"("a": {"type": "pass", "inputs": ["s", "c"]}, "b": {"type": "pass", "inputs": ["a"]},
      "c": {"type": "pass", "inputs": ["b"]})"),
                "a -> b -> c -> a");
  check_refused(with_bolts(R"("a": {"type": "pass", "inputs": ["a"]})"), "a -> a");
  check_refused(with_bolts(R"("a": {"type": "pass", "inputs": []})"), "from 1 to 256 inputs");
  check_refused(with_bolts(R"("a": {"type": "pass", "inputs": ["s", "s"]})"), "twice");
  check_refused(with_bolts(R"("a": {"type": "keyed", "inputs": "s"}, "b": {"type": "pass", "inputs": "a"})"),
                "emits nothing");
  check_refused(reading("pass", R"(, "stream": "error")"), R"(did you mean "errors"?)");
}

TEST_CASE("groupings") {
  CHECK(input_of(reading("pass", "")).grouping == Grouping::shuffle);
  for (const std::string name : {"shuffle", "all", "global", "direct", "local_or_shuffle", "none"})
    CHECK(name_of(input_of(reading("pass", R"(, "grouping": ")" + name + '"')).grouping) == name);
  CHECK(input_of(reading("pass", R"(, "fields": "b")")).grouping == Grouping::fields);
  CHECK(input_of(reading("pass", R"(, "grouping": "partial_key", "fields": ["b", "a"])")).key_fields ==
        std::vector<size_t>{1, 0});
  check_refused(reading("pass", R"(, "grouping": "fields")"), R"(needs "fields")");
  check_refused(reading("pass", R"(, "grouping": "all", "fields": "a")"), R"(takes no "fields")");
  check_refused(reading("pass", R"(, "grouping": "shufle")"), R"(did you mean "shuffle"?)");
  check_refused(with_bolts(R"("a": {"type": "pass", "inputs": ["s"]},
      "b": {"type": "pass", "inputs": [{"from": "s", "grouping": "direct"}]})"),
                "direct for all or for none");
  check_refused(with_bolts(R"("a": {"type": "pass", "inputs": ["s"]},
      "b": {"type": "pass", "inputs": [{"from": "a", "grouping": "direct"}]})"),
                "never names a task");
}

TEST_CASE("a keyed bolt is grouped by its keys") {
  const std::string keyed = R"(, "by": ["b", "a"], "parallelism": 2)";
  for (const char* input : {"", R"(, "grouping": "fields")", R"(, "fields": ["a", "b"])"})
    CHECK(input_of(reading("keyed", input, keyed)).key_fields == std::vector<size_t>{1, 0});
  for (const char* input : {R"(, "grouping": "shuffle")", R"(, "grouping": "all")", R"(, "fields": ["a"])",
                            R"(, "grouping": "partial_key", "fields": ["b", "a"])"}) {
    check_refused(reading("keyed", input, keyed), "would split its keys");
    CHECK_NOTHROW(parse(reading("keyed", input, R"(, "by": ["b", "a"])")));
  }
  CHECK(input_of(reading("keyed", "", R"(, "parallelism": 2)")).grouping == Grouping::global);
  check_refused(reading("keyed", R"(, "grouping": "shuffle")", R"(, "parallelism": 2)"), "one state for all tuples");
}

TEST_CASE("a sink never writes to an input or to another sink's file") {
  const fs::path folder = fs::temp_directory_path() / ("stormlite-topology-" + std::to_string(getpid()));
  fs::create_directory(folder);
  std::ofstream(folder / "in.txt") << "x";
  fs::create_hard_link(folder / "in.txt", folder / "hard");
  fs::create_directory_symlink(folder, folder / "link");
  const auto copying = [&](const fs::path& from, const fs::path& to, const fs::path& also = "/dev/null") {
    const auto path = [&](const fs::path& name) { return R"("path": ")" + (folder / name).string() + "\"}"; };
    return R"({"name": "t", "spouts": {"s": {"type": "source", )" + path(from) +
           R"(}, "bolts": {"a": {"type": "sink", "inputs": "s", )" + path(to) +
           R"(, "b": {"type": "sink", "inputs": "s", )" + path(also) + "}}";
  };
  for (const char* to : {"in.txt", "hard", "link/in.txt"})
    for (const char* from : {"in.txt", "*.txt"}) check_refused(copying(from, to), R"(which the spout "s" reads)");
  check_refused(copying("link/*.txt", "new.txt"), R"(which the spout "s" reads)");
  check_refused(copying("in.txt", "out", "link/out"), R"(which the bolt "a" writes too)");
  check_refused(copying("in.txt", "/project/t.json"), "which is this topology");
  CHECK_NOTHROW(parse(copying("*.txt", "sub/new.txt")));
  CHECK_NOTHROW(parse(copying("*.txt", "/dev/null")));
  fs::remove_all(folder);
}

TEST_CASE("a damaged file loads or is refused, and nothing else") {
  const std::string sound = with_bolts(
      R"("p": {"type": "pass", "inputs": ["s"], "integer": "${n}", "object": {"k": [1.5, true]}}, // note
         "k": {"type": "keyed", "inputs": [{"from": "p", "grouping": "fields", "fields": ["a"]}], "by": "a"})",
      R"("params": {"n": 3}, "settings": {"max_attempts": 2})");
  const std::vector<std::string> pieces{"null", "[]", "{}", "\"\"", "\"${n}\"", "0", ",", "/*", "\"", "\"k\""};
  std::mt19937 random(1);
  size_t refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = sound;
    const size_t start = text.find_first_of(":[,", random() % (text.size() - 20)) + 1;
    text.replace(start, text.find_first_of(",]}", start) - start, pieces[random() % pieces.size()]);
    CAPTURE(text);
    try {
      parse(text);
    } catch (const InvalidTopology&) {
      ++refused;
    }
  }
  CHECK((refused > 2500 && refused < 5000));
}

}  // namespace
}  // namespace stormlite::test
