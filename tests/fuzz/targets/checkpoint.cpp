// The states and chunks of all tasks, as if their checksums had been right. The tasks resume from them.
#include "runtime/tuple/pack.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/fuzz/targets/rig.hpp"

namespace stormlite::fuzz {
namespace {

void resume_from(std::string_view input) {
  Rig rig(unpacked<SavedTasks>(input));
  rig.begin_checkpoint();
  rig.deliver_own(100);
}

Inputs checkpoint_seeds() {
  Inputs seeds;
  for (const size_t frames : {0, 12, 100}) {
    Rig rig;
    rig.deliver_own(frames);
    rig.begin_checkpoint();
    rig.deliver_own(100);
    if (!rig.saved.empty()) seeds.push_back(packed(rig.saved));
  }
  return seeds;
}

const Fuzzed registration({.name = "checkpoint", .run = as_a_worker<resume_from>, .seeds = checkpoint_seeds});

}  // namespace
}  // namespace stormlite::fuzz
