// Frames, one after another, which real tasks receive in place of those that they have sent each other.
#include "tests/fuzz/target.hpp"
#include "tests/fuzz/targets/rig.hpp"

namespace stormlite::fuzz {
namespace {

void receive_frames(std::string_view input) {
  Rig rig;
  for (Reader frames(input); !frames.done();) rig.deliver(frames.take(Reader(frames).get<FrameHeader>().size));
  rig.begin_checkpoint();
}

Inputs frame_seeds() { return {Rig().deliver_own(5), Rig().deliver_own(15), Rig().deliver_own(100)}; }

const Fuzzed registration({.name = "frames", .run = as_a_worker<receive_frames>, .seeds = frame_seeds});

}  // namespace
}  // namespace stormlite::fuzz
