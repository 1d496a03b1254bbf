#include "runtime/coordination/rounds.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_gap = 10ms;
// Early rounds take a sixth of the time at most, in the long run. They may borrow, so that a sink gets going at once.
constexpr int debt_per_duration = 6;
constexpr Duration credit = 500ms;
constexpr int usual_gap_per_cost = 10;

}  // namespace

Rounds::Rounds(const Layout& layout, Cluster& cluster)
    : layout_(layout),
      cluster_(cluster),
      sources_(std::ranges::count_if(layout.tasks(), &TaskPlan::is_source)),
      interval_(layout.settings().checkpoint_interval),
      began_(cluster.now()),
      statistics_{.last = cluster.last_checkpoint()} {}

void Rounds::want(bool soon) {
  wanted_ = true;
  soon_ |= soon;
}

Instant Rounds::due() const {
  if (!wanted_ || under_way()) return never;
  const Instant early = std::max(statistics_.committed_at + shortest_gap, paid_off_at_ - credit);
  // A rollback has to do again all that came after the last round, so cheap rounds come more often.
  const Duration gap = std::clamp(usual_gap_per_cost * cost_, interval_ / 5, interval_);
  return std::min(began_ + gap, soon_ ? early : never);
}

void Rounds::begin(bool last) {
  wanted_ = false;
  began_ = cluster_.now();
  cost_ = {};
  mark_ = {CheckpointId{number_of(statistics_.last) + 1}, last, std::exchange(soon_, false)};
  for (const WorkerId worker : layout_.workers())
    if (layout_.hosts(worker, Role::spout) || layout_.hosts(worker, Role::replaying_spout))
      cluster_.tell(worker, *mark_);
}

std::optional<command::Mark> Rounds::add(report::Saved saved) {
  invariant(under_way());
  statistics_.longest_pause = std::max(statistics_.longest_pause, saved.pause);
  cost_ = std::max(cost_, saved.pause);
  snapshots_.push_back(std::move(saved.snapshot));
  if (snapshots_.size() < sources_) return std::nullopt;

  const Instant all_saved = cluster_.now();
  // Without ackers there is nothing to resume from. Rounds still pace the sinks, and dead letters are still kept.
  const bool tracked = layout_.settings().ackers > 0;
  const auto has_letters = [](const Snapshot& snapshot) {
    return !snapshot.dead_letters.empty() || !snapshot.retried.empty();
  };
  if (tracked || !committed_any_ || std::ranges::any_of(snapshots_, has_letters)) {
    cluster_.commit(mark_->checkpoint, std::move(snapshots_));
    if (!tracked) cluster_.mark_finished();
  }
  snapshots_.clear();
  committed_any_ = true;
  statistics_.last = mark_->checkpoint;
  statistics_.committed_at = cluster_.now();
  statistics_.duration = statistics_.committed_at - began_;
  paid_off_at_ = std::clamp(paid_off_at_, began_, began_ + credit) + debt_per_duration * statistics_.duration;
  cost_ += statistics_.committed_at - all_saved;
  interval_ = std::min(2 * interval_, layout_.settings().checkpoint_interval);
  return std::exchange(mark_, std::nullopt);
}

void Rounds::abandon() {
  mark_.reset();
  snapshots_.clear();
  wanted_ = soon_ = false;
  // Deaths come in clusters, and with none of the work between them saved, they could undo it for ever.
  interval_ = std::min(2 * shortest_gap, layout_.settings().checkpoint_interval);
}

}  // namespace stormlite
