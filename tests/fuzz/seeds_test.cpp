// Keeps the fuzz targets working between runs of scripts/fuzz. A finding ends this program.
#include <random>

#include "runtime/task/source/saved_state.hpp"
#include "runtime/tuple/pack.hpp"
#include "tests/catch.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

TEST_CASE("each fuzz target accepts its seeds, and survives random damage to them") {
  std::mt19937 dice(1);
  for (const Target& target : targets()) {
    CAPTURE(target.name);
    size_t refused = 0;
    for (const std::string& seed : target.seeds()) {
      CHECK_NOTHROW(target.run(seed));
      for (int round = 0; round < 50; ++round) {
        std::string damaged = seed;
        damaged[dice() % seed.size()] = static_cast<char>(dice());
        if (round % 5 == 0) damaged.resize(dice() % seed.size());
        refused += target.accepts(damaged) ? 0 : 1;
      }
    }
    CHECK(refused > 0);
  }
}

const Target& target_named(std::string_view name) { return *std::ranges::find(targets(), name, &Target::name); }

TEST_CASE("damage to any byte of a journal's header is noticed") {
  const Target& journal = target_named("journal");
  const std::string seed = journal.seeds().front();
  for (size_t byte = 0; byte < seed.find("one\n"); ++byte) {
    std::string damaged = seed;
    damaged[byte] ^= 1;
    CHECK_FALSE(journal.accepts(damaged));
  }
}

TEST_CASE("a checkpoint with numbers far from its messages is refused") {
  const Target& checkpoint = target_named("checkpoint");
  for (const bool in_note : {false, true}) {
    auto saved = unpacked<decltype(command::Begin::saved)>(checkpoint.seeds().front());
    std::string& bytes = saved.at("numbers").front().state;
    auto state = unpacked<SavedState>(bytes);
    (in_note ? state.source.notes.back().from : state.source.first) = UINT64_MAX - 3;
    bytes = packed(state);
    CHECK_FALSE(checkpoint.accepts(packed(saved)));
  }
}

TEST_CASE("no room is made for keys that a checkpoint only claims") {
  const Target& checkpoint = target_named("checkpoint");
  auto saved = unpacked<decltype(command::Begin::saved)>(checkpoint.seeds().back());
  std::vector<std::string>& chunks = saved.at("counts").front().chunks;
  REQUIRE_FALSE(chunks.empty());
  chunks.push_back(TupleBuilder{TupleView(chunks.back())[0], int64_t{1} << 50}.str());
  CHECK(checkpoint.accepts(packed(saved)));
}

TEST_CASE("a verdict on attempts that were never made is refused") {
  const Target& frames = target_named("frames");
  const std::string seed = frames.seeds().back();
  Reader sound(seed);
  while (Reader(sound).get<FrameHeader>().kind != FrameKind::verdicts)
    sound.take(Reader(sound).get<FrameHeader>().size);
  auto header = sound.get<FrameHeader>();
  header.size = sizeof header + sizeof(Verdict);
  for (const Verdict::Kind kind : {Verdict::Kind::won, Verdict::Kind::lost}) {
    Buffer frame;
    frame.put(header);
    frame.put(Verdict{.kind = kind, .attempts = {1, UINT64_MAX / 2}});
    CHECK_FALSE(frames.accepts(frame.view()));
  }
}

}  // namespace
}  // namespace stormlite::fuzz
