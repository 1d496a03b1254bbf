#include "runtime/coordination/strides.hpp"

namespace stormlite {
namespace {

constexpr Duration short_while = std::chrono::seconds(10);
constexpr uint64_t shortest_stride = 4;
constexpr uint64_t longest_stride = uint64_t{1} << 22;

}  // namespace

void Strides::note_crash(const std::vector<TaskId>& sources, Instant now) {
  for (const TaskId id : sources) {
    Source& source = sources_[id];
    const SourceBoard& flight = board_[id].source;
    const std::optional<Instant> earlier = std::exchange(source.crashed_at, now);
    // A message that crashes it alone would do so at any pace.
    if (!earlier || now - *earlier > short_while || *flight.solo_fingerprint != 0) continue;
    source.stride = std::max(shortest_stride, (*flight.next_serial - source.committed) / 4);
  }
}

void Strides::begin_epoch() {
  for (auto& [id, source] : sources_) source.marked = source.committed = 0;
  publish();
}

void Strides::begin_round() {
  for (const TaskPlan& task : layout_.tasks()) {
    if (!task.is_source()) continue;
    const Serial launched = *board_[task.id].source.next_serial;
    sources_[task.id].marked = launched - std::min(launched, *board_[task.id].source.flying);
  }
}

void Strides::note_commit() {
  for (auto& [id, source] : sources_) {
    source.committed = std::max(source.committed, source.marked);
    source.stride = source.stride < longest_stride ? 2 * source.stride : 0;
  }
  publish();
}

bool Strides::limit_any() const {
  return std::ranges::any_of(sources_, [](const auto& entry) { return entry.second.stride > 0; });
}

void Strides::publish() {
  for (const auto& [id, source] : sources_)
    board_[id].source.launch_limit.set(source.stride == 0 ? 0 : source.committed + source.stride);
}

}  // namespace stormlite
