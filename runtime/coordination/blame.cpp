#include "runtime/coordination/blame.hpp"

#include <set>

#include <fmt/core.h>

namespace stormlite {
namespace {

// How far a tuple's place in a bolt's order can move between rollbacks, as its sources interleave differently.
constexpr uint64_t apply_slack = 4096;
constexpr uint32_t most_skips_in_a_row = 8;

}  // namespace

std::vector<TaskId> Blame::sources_of(WorkerId worker) const {
  std::set<TaskId> sources;
  for (const TaskId task : layout_.tasks_of(worker))
    sources.insert(layout_.task(task).sources.begin(), layout_.task(task).sources.end());
  return {sources.begin(), sources.end()};
}

bool Blame::note_crash(WorkerId worker, const std::string& cause, bool by_sigkill, Instant now) {
  // A subprocess can die while its worker is between tasks.
  const TaskId running = *board_[worker].running;
  const TaskPlan& culprit = layout_.task(running == TaskId{} ? layout_.tasks_of(worker).back() : running);
  if (culprit.component == nullptr) return false;
  if (*board_[culprit.id].applying) {
    note_apply_crash(culprit.id, cause, by_sigkill);
    return true;
  }

  uint64_t flying = 0;
  for (const TaskId source : culprit.sources) flying += *board_[source].source.flying;
  for (const TaskId source : culprit.sources) {
    const SourceBoard& flight = board_[source].source;
    if (*flight.flying == 0 || layout_.task(source).has_role(Role::replaying_spout)) continue;
    SourceRecord& record = sources_[source];
    const MessageNumber from = *flight.flying_from;
    const MessageNumber until = *flight.flying_until;
    const bool in_trial = *flight.wants_trial_since != Instant{};
    if (in_trial || (from < record.crashed_until && record.crashed_from < until)) {
      record.suspicion.from = from;
      record.suspicion.until = until;
      record.suspicion.crashed_together = *flight.flying;
    }
    record.crashed_from = from;
    record.crashed_until = until;
    if (flying == 1 && *flight.solo_fingerprint != 0) {
      const Instant last_success = board_[culprit.id].successes.last_other_than(*flight.solo_root);
      record.suspicion.charges.push_back(
          {from, *flight.solo_fingerprint, {Failure::Kind::crashed, culprit.id, cause, now, last_success}});
    }
  }
  return flying > 0;
}

void Blame::note_apply_crash(TaskId bolt, const std::string& cause, bool by_sigkill) {
  BoltRecord& record = bolts_[bolt];
  const uint64_t position = *board_[bolt].executed;
  // Care slows a bolt that works in batches, so one SIGKILL, which is rarely a record's doing, is let pass.
  if (!by_sigkill || position < record.crashed_near)
    record.suspicion.careful_until = std::max(record.suspicion.careful_until, position + apply_slack);
  record.crashed_near = position + apply_slack;

  const uint64_t fingerprint = *board_[bolt].applying_fingerprint;
  const std::optional<uint32_t> max_attempts = layout_.settings().max_attempts;
  if (fingerprint == 0 || !max_attempts) return;
  const uint32_t crashes = ++record.crashes[fingerprint];
  if (crashes < std::max(*max_attempts, 2U)) return;

  record.suspicion.condemned[fingerprint] = {crashes, cause};
  record.skips_in_a_row = record.skipped_at == position ? record.skips_in_a_row + 1 : 1;
  record.skipped_at = position;
  if (record.skips_in_a_row > most_skips_in_a_row)
    throw Fatal(fmt::format("{} fails on every tuple that it is given: {}", layout_.task(bolt).name, cause));
}

Suspicion Blame::take_suspicion(TaskId source) {
  Suspicion& kept = sources_[source].suspicion;
  return std::exchange(kept, {.charges = kept.charges});
}

ApplySuspicion Blame::apply_suspicion(TaskId bolt) const {
  const auto found = bolts_.find(bolt);
  return found == bolts_.end() ? ApplySuspicion{} : found->second.suspicion;
}

void Blame::forget_below(TaskId source, MessageNumber decided) {
  std::erase_if(sources_[source].suspicion.charges, [&](const Charge& charge) { return charge.number < decided; });
}

bool Blame::awaits_witness() const {
  return std::ranges::any_of(bolts_, [&](const auto& entry) {
    return entry.second.skipped_at && *board_[entry.first].executed <= *entry.second.skipped_at;
  });
}

}  // namespace stormlite
