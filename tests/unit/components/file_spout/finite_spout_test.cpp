#include <random>

#include "tests/unit/components/spout_driver.hpp"

namespace stormlite {
namespace {

std::string numbered_lines(size_t count, const std::string& prefix, Texts& lines) {
  std::string text;
  for (size_t number = 0; number < count; ++number)
    (text += lines.emplace_back(prefix + std::to_string(number) + std::string(number * 7 % 200, '.'))) += '\n';
  return text;
}

TEST_CASE("every line is read once, through crashes and changes of parallelism") {
  const auto seed = GENERATE(range(0U, 20U));
  CAPTURE(seed);
  std::mt19937 dice(seed);
  SpoutDriver driver("file", R"({"path": "*"})");
  Texts lines;
  for (auto file = dice() % 5 + 1; file > 0; --file) {
    const std::string name = "f" + std::to_string(file);
    const std::string text = numbered_lines(dice() % 2 == 0 ? dice() % 8000 : dice() % 3, name + "-", lines);
    dice() % 4 == 0 ? driver.write_gzip(name, text) : driver.write(name, text);
  }
  for (driver.start(1 + dice() % 4); driver.turn(1 + dice() % 500);) {
    if (dice() % 2 == 0) driver.checkpoint();
    if (dice() % 3 == 0) driver.start(1 + dice() % 5);
  }
  CHECK((sorted(driver.records) == sorted(lines)));
}

TEST_CASE("tasks share one big file, and a bad record in a later part has its true line") {
  SpoutDriver driver("file", R"({"path": "in", "format": "jsonl", "outputs": ["n"]})");
  std::string text;
  for (int line = 1; line <= 30'000; ++line)
    text += line == 29'000 ? "bad\n" : "{\"n\": " + std::to_string(line) + "}\n";
  driver.write("in", text);
  driver.start(3);
  driver.turn(1);
  CHECK(driver.records.size() == 3);
  CHECK(driver.read_all().size() == 30'000);
  CHECK(std::ranges::count(driver.records, "!in:29000") == 1);
}

TEST_CASE("a table in parts gives the rows, dead letters and places that one task gives") {
  const auto seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937 dice(seed);
  // Quoted cells that hold what looks like rows, and quotes that go wrong.
  const Texts cells{"plain", "", R"("a;b")", "\"x\n1;2\n3;4\n\"", "\"\"\"\r\n\"\"\"", "\"\n\"", "5\" pipe", "\"open"};
  std::string text = "\357\273\277Orders\n\nid;note\n";
  for (size_t row = 0; text.size() < 600'000; ++row) {
    const size_t kinds = dice() % 50 == 0 || seed % 3 == 0 ? cells.size() - seed % 2 : 2;
    text += std::to_string(row) + ';' + cells[dice() % kinds] + (dice() % 9 == 0 ? "\r\n\n" : "\n");
  }
  const auto placed = [&](size_t tasks) {
    SpoutDriver driver("file", R"({"path": "in", "format": "csv", "outputs": ["id", "note"]})");
    driver.write("in", text);
    driver.start(tasks);
    driver.turn(1);
    CHECK(driver.records.size() == tasks);
    CHECK(driver.events.size() == 1);
    while (driver.turn(1 + dice() % 3000)) {
      if (dice() % 2 == 0) driver.checkpoint();
      if (tasks > 1 && dice() % 3 == 0) driver.start(1 + dice() % 5);
    }
    for (size_t at = 0; at < driver.records.size(); ++at) driver.records[at] += " at " + driver.places[at];
    return sorted(driver.records);
  };
  CHECK((placed(2 + seed % 4) == placed(1)));
}

TEST_CASE("files are read in natural order, and one still to come is always active") {
  SpoutDriver driver("file", R"({"path": "p*"})");
  for (const std::string name : {"p10", "p2", "p1"}) {
    driver.write(name, name + "\n");
    driver.append(name, name + "\n");
  }
  driver.start();
  driver.turn(1);
  CHECK(driver.flows() == std::map<uint32_t, Flow>{{0, Flow::active}, {1, Flow::active}});
  driver.turn(2);
  CHECK(driver.flows() == std::map<uint32_t, Flow>{{0, Flow::ended}, {1, Flow::active}, {2, Flow::active}});
  CHECK(driver.read_all() == Texts{"p1", "p1", "p2", "p2", "p10", "p10"});
}

TEST_CASE("an input that has changed since the checkpoint") {
  SpoutDriver driver("file", R"({"path": "f*"})");
  for (const std::string name : {"f1", "f2", "f3"}) driver.write(name, "a\nb\n");
  driver.start();
  driver.turn(3);
  driver.checkpoint();
  driver.crash();

  SECTION("is refused if what was read is no longer there") {
    const auto [name, text, change] = GENERATE(table<std::string, std::string, std::string>(
        {{"f2", "a\n", "shortened"}, {"f2", "x\ny\nz\n", "replaced"}, {"f1", "x\ny\n", "replaced"}}));
    driver.write(name, text);
    CHECK_REFUSED(driver.start(), name + " has been " + change);
  }
  SECTION("is refused if what is unread has gone") {
    remove(driver.folder / "f3");
    CHECK_REFUSED(driver.start(), "f3 has been removed");
  }
  SECTION("goes on if it has only grown, lost a finished file or had an unread one corrected") {
    remove(driver.folder / "f1");
    driver.append("f2", "c\n");
    driver.write("f3", "x\n");
    CHECK(driver.read_all() == Texts{"a", "b", "a", "b", "c", "x"});
    driver.checkpoint();
    CHECK_NOTHROW(driver.start());
  }
}

TEST_CASE("gzip of several members is read whole, and gzip that is cut short is refused") {
  SpoutDriver driver("file", R"({"path": "in.gz"})");
  driver.write_gzip("in.gz", "a\nb\n");
  const std::string member = driver.content("in.gz");
  SECTION("whole") {
    driver.append("in.gz", member);
    CHECK(driver.read_all() == Texts{"a", "b", "a", "b"});
  }
  SECTION("cut short") {
    driver.write("in.gz", member.substr(0, member.size() - 9));
    CHECK_REFUSED(driver.read_all(), "cut short");
  }
}

TEST_CASE("paths") {
  SpoutDriver driver("file", R"({"path": "data [1]/*.txt"})");
  CHECK_REFUSED(driver.start(), "no file matches");
  create_directories(driver.folder / "data [1]/folder.txt");
  driver.write("data [1]/a.txt", "a\n");
  CHECK(driver.read_all() == Texts{"a"});
  CHECK_REFUSED(SpoutDriver("file", R"({"path": "."})").start(), "is a folder");
  CHECK_REFUSED(SpoutDriver("file", R"({"path": "/dev/null"})").start(), "stdin");
}

}  // namespace
}  // namespace stormlite
