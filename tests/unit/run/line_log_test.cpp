#include "runtime/run/line_log.hpp"

#include "tests/catch.hpp"
#include "tests/unit/run/scratch.hpp"

namespace stormlite {
namespace {

struct LogFixture : Scratch {
  std::vector<LogLine> news() {
    std::vector<LogLine> lines;
    reader.read([&](const LogLine& line) { lines.push_back(line); });
    return lines;
  }

  std::filesystem::path file = path / "events.jsonl";
  LineLog log{file};
  LineLogReader reader{file};
};

TEST_CASE_METHOD(LogFixture, "a follower sees every line once across rotations, and the log stays bounded") {
  const std::string text(LineLog::max_text_bytes, 'x');
  const size_t lines = 3 * LineLog::max_file_bytes / text.size();
  size_t seen = 0;
  for (size_t number = 1; number <= lines; ++number) {
    log.add("print", std::to_string(number), text);
    if (number % 100 != 0 && number != lines) continue;
    for (const LogLine& line : news()) REQUIRE(line.task == std::to_string(++seen));
  }
  CHECK(seen == lines);
  size_t bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path)) bytes += entry.file_size();
  CHECK(bytes <= 2 * LineLog::max_file_bytes);
}

TEST_CASE_METHOD(LogFixture, "any bytes can be logged, and a long text keeps both its ends") {
  log.add("fail", "words:0", "a\xff\n\"b", "\xc3");
  log.add("print", "", "first" + std::string(1 << 20, '.') + "last");
  const auto lines = news();
  REQUIRE(lines.size() == 2);
  CHECK(lines[0].text == "a\uFFFD\n\"b");
  CHECK(lines[0].record == "\uFFFD");
  CHECK(lines[1].text.starts_with("first"));
  CHECK(lines[1].text.ends_with("last"));
  CHECK(lines[1].text.size() < 2 * LineLog::max_text_bytes);
}

TEST_CASE_METHOD(LogFixture, "a line torn by a crash does not take the next one with it") {
  File::open(file, O_WRONLY | O_APPEND).write(R"({"time": 1, "ki)");
  CHECK(news().empty());
  LineLog(file).add("started", "", "again");
  const auto lines = news();
  REQUIRE(lines.size() == 1);
  CHECK(lines[0].text == "again");
}

}  // namespace
}  // namespace stormlite
