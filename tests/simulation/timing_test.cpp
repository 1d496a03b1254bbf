// What depends on when things happen, tested on the simulator's clock:  numbers ── right ── leaf
#include <fmt/core.h>

#include "runtime/topology/load.hpp"
#include "tests/catch.hpp"
#include "tests/simulation/drill.hpp"

namespace stormlite::simulation {
namespace {

using namespace std::chrono_literals;

struct Chain : Drill {
  Chain(uint64_t seed, uint64_t count, uint64_t rate, Duration timeout = 30s)
      : Drill{Dice(seed)},
        topology(parse_topology(fmt::format(R"({{"name": "chain", "settings": {{"message_timeout": "{}"}},
          "spouts": {{"numbers": {{"type": "numbers", "from": 0, "count": {}, "rate": {}}}}},
          "bolts": {{"right": {{"type": "relay", "inputs": ["numbers"]}},
                    "leaf": {{"type": "leaf", "inputs": ["right"]}}}}}})",
                                            format_duration(timeout), count, rate),
                                "/chain.json")) {
    drill = this;
    auditor = &audit;
    world = &cluster;
  }

  const SourceBoard& spout() { return cluster.board()[TaskId{1}].source; }
  // Returns what the auditor objects to, if anything.
  std::string objection_to(const std::function<void()>& story) {
    try {
      story();
      return "none";
    } catch (const Violation& violation) {
      return violation.what;
    }
  }

  Topology topology;
  Disk disk;
  Auditor audit;
  World cluster{topology, disk, dice, audit};
};

TEST_CASE("a timeout comes no earlier than message_timeout, and at most a tenth later") {
  const Duration timeout = GENERATE(Duration(2s), Duration(30s));
  const bool is_silent = GENERATE(false, true);
  const uint64_t seed = GENERATE(range(1, 11));
  CAPTURE(timeout.count(), is_silent, seed);
  Chain chain(seed, 1, 1000, timeout);
  chain.poisons[0] = Poison::is_never_acked;
  const Duration step = timeout / 3000;
  while (*chain.spout().emitted == 0) chain.cluster.run_for(10us);
  if (is_silent) chain.cluster.freeze(chain.cluster.layout().find_task("right:0")->worker);

  const Instant launched = chain.cluster.now();
  chain.cluster.run_for(timeout - 10us);
  CHECK(*chain.spout().timed_out == 0);
  while (*chain.spout().timed_out == 0 && chain.cluster.now() < launched + 2 * timeout) chain.cluster.run_for(step);
  CHECK(chain.cluster.now() - launched <= timeout + timeout / 10);
}

TEST_CASE("an outage that keeps coming back kills no good record, and the bad one is still found") {
  const auto [longest_up, longest_down] =
      GENERATE(table<Duration, Duration>({{2ms, 2ms}, {20ms, 20ms}, {10ms, 50ms}, {50ms, 200ms}, {300ms, 300ms}}));
  const uint64_t rate = GENERATE(50, 500);
  const uint64_t seed = GENERATE(range(1, 7));
  CAPTURE(longest_up.count(), longest_down.count(), rate, seed);
  Chain chain(seed, 6 * rate, rate);
  chain.poisons[static_cast<int64_t>(rate)] = Poison::fails;
  const auto story = [&, up = longest_up, down = longest_down] {
    for (const Instant end = chain.cluster.now() + 1min; chain.cluster.now() < end; chain.outage = !chain.outage)
      if (chain.cluster.run_for(Duration(chain.dice.below((chain.outage ? down : up).count())))) return;
    chain.outage = false;
    chain.cluster.run_for(1min);
  };
  CHECK(chain.objection_to(story) == "none");
  CHECK(chain.cluster.coordinator().outcome() == Coordinator::Outcome::finished);
  CHECK(chain.disk.dead_letters.size() == 1);
}

TEST_CASE("a restart that a spout calls routine does not fail the start, but a loop of them does") {
  const int restarts = GENERATE(3, 1000);
  Chain chain(1, 10, 1000);
  chain.routine_restarts = restarts;
  REQUIRE(chain.cluster.run_for(10s));
  CHECK(chain.cluster.coordinator().error() == (restarts == 3 ? "" : "numbers:0: joining anew"));
  CHECK(*chain.spout().acked == (restarts == 3 ? 10 : 0));
}

}  // namespace
}  // namespace stormlite::simulation
