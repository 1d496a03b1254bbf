#include <random>

#include "runtime/components/shell/backlog.hpp"
#include "runtime/components/shell/message.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/catch.hpp"

namespace stormlite::shell {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a message is found behind whatever was printed") {
  MessageReader reader;
  for (const std::string stray : {"", "hello\n", "no line feed", "{\"a\": 1}\n", "{\"a\": ", "{\n", "end\n"}) {
    for (const std::string json :
         {R"({"command": "ack", "id": {"x": 1}})", "{\n \"id\": {\"x\": 1},\n\"command\":\"ack\"}"}) {
      const std::string frame = stray + json;
      const Message& message = reader.read(frame);
      CHECK((message.kind == Message::Kind::ack && message.stray == stray && to_json(message.id) == R"({"x":1})"));
    }
  }
  CHECK(reader.read("only noise").stray == "only noise");
  CHECK_THROWS_AS(reader.read(R"({"command": "emit", "tuple": [)"), Error);
  CHECK_THROWS_WITH(reader.read(R"({"command": "emmit"})"),
                    R"(sent a message that cannot be read (the command "emmit" is unknown))");
}

TEST_CASE("what only Python writes is read as it was meant") {
  MessageReader reader;
  const Message& message =
      reader.read(R"({"command": "emit", "id": -99999999999999999999, "tuple": [NaN, {"k": -Infinity}, "NaN"]})");
  CHECK(message.id.bytes() == "-99999999999999999999");
  CHECK(std::isnan(message.tuple.items()[0].real()));
  CHECK(message.tuple.items()[1].find("k")->real() == -INFINITY);
  CHECK((message.tuple.items()[2].text() == "NaN" && message.flaw.empty()));
  CHECK(!reader.read(R"({"command": "emit", "tuple": [[9223372036854775808]]})").flaw.empty());
  CHECK(reader.read(R"({"command": "emit", "tuple": [9223372036854775807]})").flaw.empty());
  CHECK(reader.read(R"({"command": "log", "msg": "\ud83d\udc80\udc80"})").text.text() == "💀\x80");
}

TEST_CASE("any bytes survive the way to a child and back") {
  MessageReader reader;
  std::mt19937 random(1);
  const std::vector<std::string> pieces{"\x80", "\xFF", "\xC3", "é", "💀", "\\", "\"", "udc80", "\n", "NaN", {'\0'}};
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    while (random() % 8 != 0) text += pieces[random() % pieces.size()];
    REQUIRE(reader.read(R"({"command":"log","msg":)" + to_json(text) + "}").text.text() == text);
  }
}

TEST_CASE("the backlog follows the child's pace, and does not count what it keeps") {
  Backlog backlog;
  Instant now = Instant{} + 1h;
  uint64_t sent = 0, answered = 0;
  const auto run = [&](Duration each, Duration total) {
    for (const Instant end = now + total; now < end; now += each) {
      backlog.adapt(now);
      while (!backlog.is_full()) backlog.sent(Held{++sent});
      backlog.answered(Held{++answered}, now);
    }
  };
  run(10us, 300ms);
  CHECK(backlog.unread() > 4000);
  run(10ms, 100s);
  CHECK(backlog.unread() <= 20);

  for (int round = 0; round < 10; ++round) {
    while (!backlog.is_full()) backlog.sent(Held{++sent});
    backlog.heartbeat_sent();
    backlog.heartbeat_answered(now);
  }
  CHECK((sent - answered > 1000 && backlog.unread() == 0 && !backlog.is_empty()));
  backlog.forget_kept_before(now + 1s);
  CHECK(backlog.is_empty());
}

}  // namespace
}  // namespace stormlite::shell
