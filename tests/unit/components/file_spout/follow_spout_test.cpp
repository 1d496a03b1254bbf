#include <random>
#include <thread>

#include "runtime/components/file_spout/survey.hpp"
#include "tests/unit/components/spout_driver.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

struct Followed : SpoutDriver {
  explicit Followed(const std::string& path = "app.log", const std::string& options = "")
      : SpoutDriver("file", R"({"follow": true, "path": ")" + path + '"' + options + "}") {}

  // Until every timer has run out.
  const Texts& settle() {
    for (int step = 0; step < 4; ++step) read_all(11s);
    return records;
  }
  void move(const std::string& from, const std::string& to) const {
    if (exists(folder / from)) rename(folder / from, folder / to);
  }
  void make_room_for_rotation() {
    for (int number = rotations++; number > 0; --number)
      for (const std::string suffix : {"", ".gz"})
        move("app.log." + std::to_string(number) + suffix, "app.log." + std::to_string(number + 1) + suffix);
  }
  void compress(const std::string& name) const {
    if (!exists(folder / name)) return;
    write_gzip(name + ".gz", content(name));
    last_write_time(folder / (name + ".gz"), last_write_time(folder / name));
    remove(folder / name);
  }

  int rotations = 0;
};

TEST_CASE("rotated names") {
  for (const char* name : {"app.log", "app.log.1", "app.log.12.gz", "app.log-20240131", "app.log.2024-01-31_23.gz"})
    CHECK(files::family_of(name) == "app.log");
  for (const char* name : {"node-2", "out_1", "app2", "app.log.bak"}) CHECK(files::family_of(name) == name);
}

TEST_CASE("every line is read once through any rotation, running or not") {
  const auto seed = GENERATE(range(0U, 60U));
  CAPTURE(seed);
  std::mt19937 dice(seed);
  Followed log(seed % 2 == 0 ? "app.log" : "app.log*");
  // With a banner, all generations begin with more alike than a log is known by.
  const std::string banner(seed % 3 == 0 ? 300 : 0, '#');
  Texts lines;
  const auto add_lines = [&](size_t count) {
    std::string text;
    if (!banner.empty() && log.content("app.log").empty()) (text += lines.emplace_back(banner)) += '\n';
    for (; count > 0; --count) (text += lines.emplace_back("line " + std::to_string(1000 + lines.size()))) += '\n';
    const size_t half = banner.empty() ? dice() % text.size() : text.size();
    log.append("app.log", text.substr(0, half));
    log.turn(dice() % 3, 1s);
    log.append("app.log", text.substr(half));
  };
  log.write("app.log", "");
  log.start();
  for (int step = 0; step < 60; ++step) {
    switch (dice() % 10) {
      case 0:
        log.make_room_for_rotation();
        log.move("app.log", "app.log.1");
        log.turn(dice() % 2, 600ms);
        log.write("app.log", "");
        break;
      case 1:
        log.make_room_for_rotation();
        log.write("app.log.1", log.content("app.log"));
        log.turn(dice() % 2, 600ms);
        log.write("app.log", "");
        break;
      case 2: log.compress("app.log." + std::to_string(1 + dice() % 2)); break;
      case 3: dice() % 2 == 0 ? log.crash() : log.start(seed % 4 == 0 ? 1 + dice() % 3 : 1); break;
      case 4: log.checkpoint(); break;
      case 5:
      case 6: log.turn(dice() % 30, std::chrono::milliseconds(dice() % 4000)); break;
      default: add_lines(1 + dice() % 20);
    }
  }
  REQUIRE(log.settle().size() == lines.size());
  CHECK((sorted(log.records) == sorted(lines)));
  CAPTURE(log.events);
  CHECK(log.events.empty());
}

TEST_CASE("a half-written line waits for its end, until its file has been rotated and left") {
  Followed log;
  log.write("app.log", "one\ntw");
  CHECK(log.settle() == Texts{"one"});
  CHECK(log.flows().at(1) == Flow::idle);
  log.move("app.log", GENERATE("app.log.1", "elsewhere"));
  log.read_all(4s);
  log.append(exists(log.folder / "elsewhere") ? "elsewhere" : "app.log.1", "o\nthr");
  CHECK(log.read_all(4s) == Texts{"one", "two"});
  CHECK(log.settle() == Texts{"one", "two", "thr"});
  CHECK(log.flows() == std::map<uint32_t, Flow>{{0, Flow::idle}, {1, Flow::ended}});
}

TEST_CASE("a file that is truncated and rewritten longer gives each line once, and a gap") {
  Followed log;
  log.write("app.log", "one\ntwo\n");
  log.settle();
  log.checkpoint();
  if (GENERATE(false, true)) log.crash();
  log.write("app.log", "one\nthree\nfour\n");
  CHECK(log.settle() == Texts{"one", "two", "one", "three", "four"});
  CHECK(log.events ==
        Texts{"app.log was truncated and no copy of it was found: whatever was written after byte 8 is lost"});
}

TEST_CASE("lines that came between the copy and the truncation do not make the copy a new file") {
  Followed log;
  log.write("app.log", "one\n");
  log.start();
  log.write("app.log.1", "one\n");
  log.append("app.log", "two\n");
  log.settle();
  log.write("app.log", "three\n");
  CHECK(log.settle() == Texts{"one", "two", "three"});
}

TEST_CASE("a copy that is seen beside its original, whole or in part, is not read again") {
  const bool packed = GENERATE(false, true);
  const bool of_live_file = GENERATE(false, true);
  const auto pause = GENERATE(as<Duration>(), 1s, 11s);
  CAPTURE(packed, of_live_file, pause.count());
  Followed log;
  Texts lines;
  log.write("app.log", "");
  for (int number = 0; number < 9000; ++number)
    log.append("app.log", lines.emplace_back(std::to_string(number)) + "\n");
  log.settle();
  const std::string original = of_live_file ? "app.log" : "app.log.1";
  const std::string copy = packed ? "app.log.2.gz" : "app.log.2";
  log.move("app.log", original);
  log.write_gzip("packed", log.content(original));
  const std::string bytes = log.content(packed ? "packed" : original);
  for (const std::string& half : {bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2)}) {
    log.append(copy, half);
    log.read_all(pause);
  }
  if (!of_live_file) remove(log.folder / original);
  log.write("app.log", lines.emplace_back("new") + "\n");
  log.settle();
  CHECK((log.settle() == lines));
  for (const std::string& event : log.events) CHECK(event.starts_with(copy + " holds the same as"));
}

TEST_CASE("two generations that are alike are both read") {
  Followed log;
  log.write("app.log", "ok\n");
  log.settle();
  log.move("app.log", "app.log.2");
  log.write("app.log.1", "ok\n");
  log.settle();
  CHECK(log.settle() == Texts{"ok", "ok"});
  REQUIRE(log.events.size() == 1);
  CHECK(log.events[0].starts_with("app.log.1 holds the same as app.log.2"));
}

TEST_CASE("rotations that keep the extension are read, and those of an unknown form are a gap") {
  const auto [older, newer, known] =
      GENERATE(table<std::string, std::string, bool>({{"app.2.log", "app.1.log", true},
                                                      {"app-20240130.log", "app-20240131.log", true},
                                                      {"app.log.2.old", "app.log.1.old", false}}));
  Followed log;
  log.write("app.log", "one\n");
  log.write("app-2.log", "another log\n");
  log.settle();
  log.checkpoint();
  log.crash();
  log.move("app.log", older);
  log.write(newer, "two\n");
  log.write("app.log", "three\n");
  CHECK(log.settle() == (known ? Texts{"one", "two", "three"} : Texts{"one", "three"}));
  CHECK(log.events.size() == (known ? 0U : 1U));
}

TEST_CASE("a live file whose name has a number before its extension keeps its own rotations") {
  Followed log(GENERATE("worker.1.log", "*.log"));
  log.write("worker.1.log", "one\n");
  log.settle();
  log.write("worker.1.log.1", "one\ntwo\n");
  log.write("worker.1.log", "three\n");
  CHECK(log.settle() == Texts{"one", "two", "three"});
  CHECK(log.events.empty());
}

TEST_CASE("the logs of other workers are not taken for rotations") {
  Followed log("worker.log");
  log.write("worker.log", "one\n");
  log.write("worker.1.log", "there from\nthe start\n");
  log.settle();
  log.append("worker.1.log", "and growing\n");
  std::this_thread::sleep_for(20ms);  // the clock of files is coarse
  log.write("worker.2.log", "a latecomer\n");
  log.settle();
  CHECK(log.events.size() == 1);
  log.checkpoint();
  log.crash();
  for (const std::string name : {"worker.1.log", "worker.2.log", "worker.log"}) {
    log.move(name, name + ".1");
    log.write(name, name + " anew\n");
  }
  CHECK(log.settle() == Texts{"one", "worker.log anew"});
}

TEST_CASE("a rotation that starts like an old one is not passed over with it") {
  const bool in_place = GENERATE(false, true);
  const std::string banner = in_place ? "banner\n" : "long\nbanner\n";
  Followed log;
  log.write("app.1.log", banner);
  log.write("app.log", "");
  log.settle();
  log.checkpoint();
  log.crash();
  log.append(in_place ? "app.1.log" : "app.log", in_place ? "one\n" : banner + "one\n");
  if (!in_place) log.move("app.log", "app.1.log");
  log.write("app.log", "two\n");
  CHECK(log.settle() == Texts{"one", "two"});
}

TEST_CASE("a file that was empty when last seen is followed to a numbered name") {
  Followed log;
  log.write("app.log", "");
  log.settle();
  log.append("app.log", "one\n");
  log.move("app.log", "app.1.log");
  log.write("app.log", "two\n");
  CHECK(log.settle() == Texts{"one", "two"});
}

TEST_CASE("half a character waits for its rest, until its file has been rotated and left") {
  Followed log("app.log", R"(, "encoding": "SHIFT_JIS")");
  log.write("app.log", "a\n\x82");
  CHECK(log.settle() == Texts{"a"});
  log.append("app.log", "\xA0\nb\x82");
  log.move("app.log", "app.log.1");
  log.settle();
  log.compress("app.log.1");
  CHECK(log.settle() == Texts{"a", "\u3042", "!app.log.1:3"});
}

TEST_CASE("the hole that a writer leaves after a truncation is not a line") {
  Followed log;
  const File writer = File::open(log.folder / "app.log", O_WRONLY | O_CREAT);
  for (const char* line : {"one\n", "two\n", "three\n"}) {
    writer.write(line);
    log.settle();
    log.make_room_for_rotation();
    log.write("app.log.1", log.content("app.log"));
    writer.truncate(0);
  }
  CHECK(log.settle() == Texts{"one", "two", "three"});
}

TEST_CASE("a file that was given any name while stopped is found and finished first") {
  Followed log;
  log.write("app.log", "one\n");
  log.settle();
  log.checkpoint();
  log.crash();
  log.append("app.log", "two\n");
  log.move("app.log", "yesterday");
  log.write("app.log", "three\n");
  CHECK(log.settle() == Texts{"one", "two", "three"});
}

TEST_CASE("what was there before the start") {
  const bool from_end = GENERATE(false, true);
  Followed log("*.csv", R"(, "format": "csv", "start": ")" + std::string(from_end ? "end" : "beginning") + '"');
  log.write("a.csv.1", "n\nrotated\n");
  log.write_gzip("a.csv.2.gz", "n\npacked\n");
  log.write("a.csv", "n\nold\n");
  log.start();
  log.crash();
  log.append("a.csv", "new\n1,2\n");
  log.write("b.csv", "n\nother\n");
  log.write("c.csv", "wrong\nheader\n");
  log.compress("a.csv.1");
  Texts expected{"!a.csv:4", "new", "other"};
  if (!from_end) expected.emplace_back("old");
  CHECK(sorted(log.settle()) == sorted(expected));
  CHECK(log.obstacle == "waiting for a header with n in c.csv");
  log.move("c.csv", "c.csv.1");
  CHECK(log.settle().back() == "!c.csv.1");
}

TEST_CASE("a finished copy that is overwritten in place, with as many bytes, is read again") {
  Followed log;
  const bool packed = GENERATE(false, true);
  const std::string copy = packed ? "app.log.1.gz" : "app.log.1";
  log.write("app.log", "");
  log.start();
  for (const std::string line : {"one", "two"}) {
    packed ? log.write_gzip(copy, line + "\n") : log.write(copy, line + "\n");
    if (line == "one") last_write_time(log.folder / copy, last_write_time(log.folder / copy) - 1h);
    log.settle();
  }
  CHECK(log.records == Texts{"one", "two"});
}

TEST_CASE("more files than are kept open") {
  Followed log("*.log");
  Texts lines;
  for (const std::string round : {"first", "second"}) {
    for (int file = 0; file < 400; ++file)
      log.append(std::to_string(file) + ".log", lines.emplace_back(round + std::to_string(file)) + "\n");
    CHECK(sorted(log.read_all(11s)) == sorted(lines));
    CHECK(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}) < 300);
  }
}

}  // namespace
}  // namespace stormlite
