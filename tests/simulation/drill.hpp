// The topology that the simulator runs, and what its components are told to get wrong.
//
//   numbers ─┬─ left ── keep ══ after ──┬─ ledger        left, right and after emit one or two copies of each number;
//   (others) └─ right ─┬────────────────┘                keep counts them by key and passes them on, and sends its
//                      └─ pair ── leaf                   totals to the ledger at the end; pair anchors to two at once
#pragma once

#include "tests/simulation/world.hpp"

namespace stormlite::simulation {

enum class Poison : uint8_t { fails, is_rejected, crashes, is_never_acked, crashes_keep };

struct Drill {
  static constexpr int64_t keys = 7;
  // Numbers of the second spout start here.
  static constexpr int64_t others_from = 1'000'000;

  static int64_t tuples_in_message(int64_t number) { return number % 5 == 0 ? 2 : 1; }
  static int64_t copies(int64_t number) { return 1 + number % 2; }

  Dice dice;
  std::map<int64_t, Poison> poisons;
  uint64_t mishap_one_in = 0;  // a tuple fails once, by chance; 0 for never
  bool mishaps_include_drops = false;
  bool outage = false;       // `right` fails everything
  int routine_restarts = 0;  // that a spout asks for before it starts

  Auditor* auditor = nullptr;
  World* world = nullptr;
  std::map<int64_t, int> mishaps;
  std::set<int64_t> heard;  // the ids that spouts were told of
  // The ledger as it was at its last save(): how often it has had each number, and at -1 - key the totals.
  std::map<int64_t, int64_t> ledger;
};

// The components find it here.
inline Drill* drill = nullptr;

}  // namespace stormlite::simulation
