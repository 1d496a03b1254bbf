#include "runtime/acking/window.hpp"

#include <map>
#include <random>

#include "tests/catch.hpp"

namespace stormlite {
namespace {

TEST_CASE("a verdict on an abandoned attempt is ignored") {
  Window window;
  window.add(0);
  const Serial first = window.launch(0, {});
  window.abandon_all();
  const Serial second = window.launch(0, {});
  window.complete({first, 1}, [](auto...) { FAIL("the abandoned attempt won"); });
  CHECK_FALSE(window.abandon(first));
  CHECK(window.state(0) == Window::State::flying);
  CHECK(window.abandon(second) == 0);
}

TEST_CASE("the window releases each message's winning attempt, in order, with its payload intact") {
  const auto seed = GENERATE(range(1, 20));
  INFO("seed " << seed);
  std::mt19937 random(seed);
  Window window(1000);
  std::map<Serial, MessageNumber> flying;
  std::map<MessageNumber, Serial> winners;
  const auto payload_of = [](MessageNumber number) {
    return std::string(number % 97 == 0 ? 70'000 : number % 300, static_cast<char>(number));
  };
  const auto launch = [&](MessageNumber number) {
    flying[window.launch(number, Instant(Duration(random() % 2)))] = number;
  };

  for (int turn = 0; turn < 2000 || !flying.empty(); ++turn) {
    if (turn < 2000 && random() % 2 == 0) {
      const std::string payload = payload_of(window.end());
      payload.copy(window.add(payload.size()), payload.size());
      launch(window.end() - 1);
    } else if (!flying.empty()) {
      const auto [serial, number] = *std::next(flying.begin(), static_cast<ptrdiff_t>(random() % flying.size()));
      flying.erase(serial);
      REQUIRE(window.payload(number) == payload_of(number));
      REQUIRE(window.lowest_possible_winner() <= serial);
      if (random() % 4 > 0) {
        window.complete({serial, 1}, [&, serial = serial](MessageNumber first, auto...) { winners[first] = serial; });
      } else {
        REQUIRE(window.abandon(serial) == number);
        random() % 4 > 0 ? launch(number) : window.bury(number);
      }
    }
    window.release(window.end(), [&](SerialRun run, MessageNumber number) {
      for (Serial serial = run.first; serial < run.end(); ++serial, ++number, winners.erase(winners.begin()))
        REQUIRE((winners.begin()->first == number && winners.begin()->second == serial));
    });
    REQUIRE(window.flying() == flying.size());
  }
  CHECK(winners.empty());
  CHECK(window.first() == window.end());
  CHECK(window.bytes() <= 70'000);
}

}  // namespace
}  // namespace stormlite
