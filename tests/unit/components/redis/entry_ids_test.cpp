#include "runtime/components/redis/entry_ids.hpp"

#include <random>
#include <set>

#include "runtime/tuple/error.hpp"
#include "tests/catch.hpp"

namespace stormlite::redis {
namespace {

std::deque<EntryId> spelt_out(const IdRuns& runs) {
  std::deque<EntryId> ids;
  for (const auto& [first, count] : runs)
    for (uint64_t i = 0; i < count; ++i) ids.push_back({first.time, first.sequence + i});
  return ids;
}

TEST_CASE("an id is read and written as Redis spells it") {
  Buffer text;
  for (const std::string_view id : {"0-1", "1700000000000-42", "18446744073709551615-18446744073709551615"})
    CHECK(EntryId::parse(id).format(text) == id);
  CHECK_THROWS_AS(EntryId::parse("17"), Error);
}

TEST_CASE("runs of ids behave like the ids themselves") {
  const unsigned seed = GENERATE(range(0U, 20U));
  CAPTURE(seed);
  std::mt19937 dice(seed);
  IdQueue queue;
  std::deque<EntryId> model;
  for (int step = 0; step < 50; ++step) {
    IdRuns page;
    EntryId id;
    for (auto left = dice() % 12; left > 0; --left) {
      id = dice() % 4 == 0 ? EntryId{dice() % 4, dice() % 20} : EntryId{id.time, id.sequence + 1};
      extend(page, id);
      model.push_back(id);
    }
    queue.push(page);
    const auto taken = static_cast<ptrdiff_t>(dice() % (model.size() + 1));
    REQUIRE(spelt_out(queue.front(taken)) == std::deque(model.begin(), model.begin() + taken));
    queue.pop(taken);
    model.erase(model.begin(), model.begin() + taken);
    REQUIRE(queue.size() == model.size());

    const IdSet set(queue.front(UINT64_MAX));
    std::set<EntryId> found;
    for (uint64_t time = 0; time < 5; ++time)
      for (uint64_t sequence = 0; sequence < 40; ++sequence)
        if (set.contains({time, sequence})) found.insert({time, sequence});
    REQUIRE(found == std::set(model.begin(), model.end()));
  }
}

}  // namespace
}  // namespace stormlite::redis
