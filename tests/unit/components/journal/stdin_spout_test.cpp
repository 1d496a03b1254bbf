#include <random>

#include <unistd.h>

#include "tests/unit/components/spout_driver.hpp"

namespace stormlite {
namespace {

struct Piped : SpoutDriver {
  explicit Piped(const std::string& options = "{}") : SpoutDriver("stdin", options) { new_pipe(); }

  void new_pipe() {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    reader = File(input_fd = ends[0]);
    writer = File(ends[1]);
  }
  uint64_t journal_bytes() const {
    uint64_t bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(data_folder())) bytes += entry.file_size();
    return bytes;
  }

  File reader;
  File writer;
};

TEST_CASE("a pipe gives every line once and in order through crashes, from a bounded journal") {
  const auto seed = GENERATE(range(0U, 5U));
  CAPTURE(seed);
  std::mt19937 dice(seed);
  Piped input(R"({"journal_bytes": 65536})");
  Texts lines;
  std::string text;
  while (text.size() < 600'000)
    (text += lines.emplace_back(std::to_string(lines.size()) + std::string(dice() % 300, '.'))) += '\n';
  text.pop_back();
  input.start();
  for (size_t at = 0, size = 0; at < text.size(); at += size) {
    input.writer.write(text.substr(at, size = dice() % 9000));
    input.turn(dice() % 20);
    if (dice() % 4 == 0) input.start();
    input.read_all();
    REQUIRE(input.journal_bytes() < 2 * 65536);
    if (dice() % 2 == 0) input.checkpoint();
  }
  input.writer = {};
  input.checkpoint();
  CHECK((input.read_all() == lines));
  input.start();
  CHECK((input.read_all() == lines));
}

TEST_CASE("a full journal leaves the rest in the pipe until a checkpoint") {
  Piped input(R"({"journal_bytes": 65536})");
  for (int line = 0; line < 100; ++line) {
    input.writer.write(std::string(1023, 'x') + "\n");
    input.read_all();
  }
  CHECK(input.records.size() == 64);
  input.checkpoint();
  CHECK(input.read_all().size() == 100);
}

TEST_CASE("a new pipe follows what is left of the old one, with a header of its own") {
  Piped input(R"({"format": "csv", "outputs": ["a", "b"]})");
  const bool ended = GENERATE(false, true);
  input.writer.write("a,b\n1,2\n3,4");
  if (ended) input.writer = {};
  input.read_all();
  input.crash();
  input.new_pipe();
  input.writer.write("b;a\n6;5\n");
  CHECK(input.read_all() == Texts{"1|2", ended ? "3|4" : "!stdin:3", "5|6"});
}

TEST_CASE("an input that could not be read does not block the next run's") {
  Piped input(R"({"format": "csv", "outputs": ["a"]})");
  input.writer.write("b\n1\n");
  input.writer = {};
  CHECK_REFUSED(input.read_all(), "no column \"a\"");
  input.crash();
  input.new_pipe();
  input.writer.write("a\n2\n");
  CHECK(input.read_all() == Texts{"!stdin", "2"});
}

TEST_CASE("a file as standard input goes on where it was") {
  Piped input;
  input.write("in", "a\nb\nc\n");
  for (int run = 0; run < 2; ++run) {
    input.reader = File::open(input.folder / "in", O_RDONLY);
    input.input_fd = input.reader.fd();
    input.start();
    input.turn(1);
    input.turn(1);
    input.checkpoint();
  }
  CHECK(input.read_all() == Texts{"a", "b", "c"});
}

TEST_CASE("a journal of another version is refused") {
  Piped input;
  File::open(input.data_folder() / "0000000000000000.journal", O_WRONLY | O_CREAT).write(std::string(100, '?'));
  CHECK_REFUSED(input.start(), "another version");
}

}  // namespace
}  // namespace stormlite
