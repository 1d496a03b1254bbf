#include "runtime/task/protocol/bundles.hpp"

#include <map>
#include <random>

#include "runtime/task/protocol/tuples.hpp"
#include "tests/catch.hpp"

namespace stormlite {
namespace {

using Delivery = std::pair<std::vector<RootId>, std::string>;

TEST_CASE("a frame gives back its tuples with their roots, and each edge that was made, once") {
  const auto seed = GENERATE(range(1, 30));
  INFO("seed " << seed);
  std::mt19937 random(seed);
  EdgeIds ids(EdgeIds::random(seed));
  std::vector<Delivery> written;
  std::multimap<RootId, Edges> made;
  BundleWriter writer;
  Serial serial = 1'000'000;
  for (int turn = 0; turn < 500; ++turn) {
    constexpr std::array steps{0, 0, 1, 1, 1, 2, 253, 254, 255, 256, -1, -300};
    serial += steps.at(random() % steps.size());
    const RootId root = root_of(random() % 20 == 0 ? TaskId{2} : TaskId{1}, serial);
    const TupleBuilder tuple{std::string(random() % 300, 'x')};
    written.push_back({{root}, tuple.str()});
    if (random() % 20 == 0) {
      const std::array<Anchor, 2> anchors{{{root_of(TaskId{3}, turn), ids.next()}, {root, ids.next()}}};
      writer.add_shared(anchors, tuple.view());
      written.back().first.push_back(anchors[0].root);
      for (const auto& [tree, edge] : anchors) made.emplace(tree, edge);
      continue;
    }
    if (!writer.continues_run(root)) writer.start_run({root, made.emplace(root, ids.next())->second});
    if (const Edges edge = writer.add(root, EncodedTuple(tuple.view())); edge != Edges::none) made.emplace(root, edge);
  }

  std::vector<Delivery> read;
  std::multimap<RootId, Edges> found;
  const Buffer frame = writer.take_frame();
  BundleReader reader;
  for (reader.start(frame.view()); !reader.done();) {
    const std::string_view bundle = reader.next();
    std::vector<RootId> roots;
    reader.for_each_anchor([&](Anchor anchor) {
      const auto [first, end] = found.equal_range(anchor.root);
      REQUIRE(std::none_of(first, end, [&](const auto& earlier) { return earlier.second == anchor.edge; }));
      found.emplace(anchor.root, anchor.edge);
      roots.push_back(anchor.root);
    });
    REQUIRE(tuples_at(bundle.begin()) == bundle);
    REQUIRE(is_shared(bundle.begin()) == (roots.size() > 1));
    for (Reader tuples(bundle); !tuples.done();) read.emplace_back(roots, take_tuple(tuples).encoded());
  }
  CHECK(read == written);
  CHECK(found == made);
}

}  // namespace
}  // namespace stormlite
