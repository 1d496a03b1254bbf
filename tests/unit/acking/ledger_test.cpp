#include "runtime/acking/ledger.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "tests/catch.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

uint64_t completed(Ledger& ledger) {
  uint64_t count = 0;
  for (const SerialRun run : ledger.verdicts().complete) count += run.count;
  return count;
}

TEST_CASE("the worked example, value by value") {
  Ledger ledger;
  ledger.open({0, 1}, Edges{0b0010} ^ Edges{0b1011});
  CHECK(ledger.value(0) == Edges{0b1001});
  ledger.update({0, 1}, Edges{0b0010} ^ Edges{0b0110});
  CHECK(ledger.value(0) == Edges{0b1101});
  ledger.update({0, 1}, Edges{0b1011} ^ Edges{0b0111});
  CHECK(ledger.value(0) == Edges{0b0001});
  CHECK(completed(ledger) == 0);
  ledger.update({0, 1}, Edges{0b0110} ^ Edges{0b0111});
  CHECK(ledger.value(0) == Edges::none);
  CHECK(completed(ledger) == 1);
}

TEST_CASE("in whatever order its updates come, a tree completes with the last") {
  EdgeIds ids(EdgeIds::random(1));
  const Edges left = ids.next(), right = ids.next(), from_left = ids.next(), from_right = ids.next();
  const std::array values{left ^ right, left ^ from_left, right ^ from_right, from_left, from_right};
  std::array order{0, 1, 2, 3, 4};
  do {
    Ledger ledger;
    for (const int step : order) {
      REQUIRE(completed(ledger) == 0);
      step == 0 ? ledger.open({0, 1}, values[0]) : ledger.update({0, 1}, values.at(step));
    }
    REQUIRE(completed(ledger) == 1);
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("acks that cancel before the opening are no verdict") {
  Ledger ledger;
  ledger.update({0, 1}, Edges{5});
  ledger.update({0, 1}, Edges{5});
  CHECK(completed(ledger) == 0);
}

TEST_CASE("a failure before the opening is the one verdict") {
  Ledger ledger;
  ledger.fail(0, {.error = "first"});
  ledger.fail(0, {.error = "second"});
  ledger.update({0, 1}, Edges{5});
  ledger.open({0, 1}, Edges{5});
  ledger.fail(0, {.error = "third"});
  REQUIRE(ledger.verdicts().failed.size() == 1);
  CHECK(ledger.verdicts().failed[0].second.error == "first");
  CHECK(completed(ledger) == 0);
}

TEST_CASE("what comes after the verdict gives no second one, and leaves nothing behind") {
  Ledger ledger;
  for (Serial serial = 0; serial < 1000; ++serial) {
    ledger.open({serial, 1}, Edges{7});
    serial % 2 == 0 ? ledger.update({serial, 1}, Edges{7}) : ledger.fail(serial, {});
    if (serial % 3 == 0) ledger.mark_time({}, 1ms);
    ledger.update({serial, 1}, Edges{7});
    ledger.update({serial, 1}, Edges{7});
    ledger.fail(serial, {});
  }
  ledger.mark_time({}, 1ms);
  CHECK(completed(ledger) == 500);
  CHECK(ledger.verdicts().failed.size() == 500);
  CHECK(ledger.footprint() == 0);
}

TEST_CASE("updates for attempts that are never opened here are forgotten") {
  Ledger ledger;
  ledger.update({3, 1}, Edges{9});
  ledger.fail(4, {});
  ledger.open({10, 1}, Edges::none);
  ledger.update({20, 1}, Edges{9});
  ledger.forget_below(21);
  ledger.mark_time({}, 1ms);
  CHECK(ledger.footprint() == 0);
  CHECK(ledger.verdicts().failed.empty());
}

TEST_CASE("a message that nobody subscribes to completes at once") {
  Ledger ledger;
  ledger.open({0, 1}, Edges::none);
  CHECK(completed(ledger) == 1);
}

TEST_CASE("an attempt is never taken for older than it is, nor for younger by more than the precision") {
  constexpr Duration precision = 10ms;
  Ledger ledger;
  for (Serial serial = 0; serial < 100; ++serial) {
    ledger.open({serial, 1}, Edges{1});
    ledger.mark_time(Instant(serial * 3ms), precision);
  }
  for (Instant time{}; time < Instant(400ms); time += 1ms) {
    ledger.fail_opened_by(time, {});
    for (const auto& [serial, failure] : std::exchange(ledger.verdicts().failed, {})) {
      REQUIRE(time >= Instant(serial * 3ms));
      REQUIRE(time <= Instant(serial * 3ms) + precision);
    }
  }
  CHECK(ledger.oldest() == never);
  CHECK(ledger.footprint() == 0);
}

TEST_CASE("an update for a run of attempts is the same as one for each") {
  const auto seed = GENERATE(range(1, 50));
  INFO("seed " << seed);
  std::mt19937 random(seed);
  Ledger by_runs;
  Ledger singly;
  const auto verdicts_of = [](Ledger& ledger) {
    std::multimap<Serial, bool> succeeded;
    const Ledger::Verdicts verdicts = std::exchange(ledger.verdicts(), {});
    for (const SerialRun run : verdicts.complete)
      for (Serial serial = run.first; serial < run.end(); ++serial) succeeded.emplace(serial, true);
    for (const auto& [serial, failure] : verdicts.failed) succeeded.emplace(serial, false);
    return succeeded;
  };
  for (Serial opened = 0; opened < 500;) {
    const bool opens = random() % 4 == 0;
    const SerialRun run{opens ? opened + random() % 2 : random() % (opened + 20), 1 + random() % 20};
    const Edges edges{random() % 4};
    const auto add = opens ? &Ledger::open : &Ledger::update;
    (by_runs.*add)(run, edges);
    for (Serial serial = run.first; serial < run.end(); ++serial) (singly.*add)({serial, 1}, edges);
    if (opens) opened = run.end();
    const Serial failing = random() % (opened + 20);
    for (Ledger* ledger : {&by_runs, &singly}) {
      ledger->fail(failing, {});
      ledger->mark_time({}, 1ms);
    }
    REQUIRE(verdicts_of(by_runs) == verdicts_of(singly));
  }
}

size_t rank_over_gf2(std::vector<uint64_t> rows) {
  size_t rank = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    const uint64_t pivot = rows[row] & -rows[row];
    rank += pivot != 0 ? 1 : 0;
    for (size_t later = row + 1; later < rows.size(); ++later)
      if ((rows[later] & pivot) != 0) rows[later] ^= rows[row];
  }
  return rank;
}

// A linear generator obeys the same recurrence whatever its seed, so some fixed choice of its outputs always cancels.
// Here, the 40 ids of each seed must be independent, and so must XORs that would cancel were ids linear in the seed.
TEST_CASE("edge ids are not linear over GF(2), never zero, and differ by seed") {
  const auto first_id = [](uint64_t seed) { return EdgeIds(EdgeIds::random(seed)).next(); };
  std::set<Edges> seen;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    EdgeIds ids(EdgeIds::random(seed));
    std::vector<uint64_t> rows(40);
    std::ranges::generate(rows, [&] { return number_of(ids.next()); });
    REQUIRE(rank_over_gf2(rows) == rows.size());
    REQUIRE(seen.insert(first_id(seed)).second);
    REQUIRE((first_id(4 * seed) ^ first_id(4 * seed + 1) ^ first_id(4 * seed + 2) ^ first_id(4 * seed + 3)) !=
            Edges::none);
  }
}

}  // namespace
}  // namespace stormlite
