#include "runtime/acking/sparse_array.hpp"

#include <map>
#include <random>

#include "tests/catch.hpp"

namespace stormlite {
namespace {

TEST_CASE("a sparse array behaves like a map whose low keys are given up") {
  const auto seed = GENERATE(range(1, 20));
  INFO("seed " << seed);
  std::mt19937 random(seed);
  SparseArray<int> array;
  std::map<uint64_t, int> model;
  for (int turn = 0; turn < 3000; ++turn) {
    const uint64_t index = array.first() + random() % 300;
    REQUIRE(array.contains(index) == model.contains(index));
    const uint64_t end = index + random() % 200;
    const auto next = model.lower_bound(index);
    REQUIRE(array.next(index, end) == (next == model.end() ? end : std::min(next->first, end)));

    if (random() % 20 == 0) {
      array.drop_below(index);
      model.erase(model.begin(), next);
    } else if (model.contains(index)) {
      REQUIRE(array[index] == model.extract(index).mapped());
      array.erase(index);
    } else {
      array.set(index, model[index] = turn);
    }
  }
}

}  // namespace
}  // namespace stormlite
