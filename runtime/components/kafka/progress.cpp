#include "runtime/components/kafka/progress.hpp"

#include <algorithm>

#include <fcntl.h>

#include "runtime/sdk/state_format.hpp"

namespace stormlite::kafka {
namespace {

constexpr StateFormat state_format{.version = 1};

struct SavedPartition {
  Position read;
  bool leased;
};

struct SavedProgress {
  std::string cluster_id;
  std::map<Slot, SavedPartition> partitions;
};

// What the file of leases holds for each slot. It needs no sync: the checkpoint has all that is written here.
struct Handover {
  int64_t version = 0;  // 0 where nothing has been written
  Position position;
};

off_t place_of(Slot slot) { return static_cast<off_t>(slot * sizeof(Handover)); }

bool set_lock(const File& file, Slot slot, short type) {
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = place_of(slot), .l_len = sizeof(Handover)};
  if (::fcntl(file.fd(), F_OFD_SETLK, &range) == 0) return true;
  if (errno == EAGAIN) return false;
  throw Fatal(with_errno("cannot lock a Kafka partition's lease"));
}

}  // namespace

Progress::Progress(Context& context) : leases_(File::open(context.info().data_folder / "leases", O_RDWR | O_CREAT)) {
  const TaskInfo& task = context.info();
  size_t writer = 0;
  for (const std::string& state : context.saved_states()) {
    const bool is_mine = writer++ % task.parallelism == task.index;
    const auto saved = state_format.read<SavedProgress>(state);
    if (!saved.cluster_id.empty()) cluster_id_ = saved.cluster_id;
    for (const auto& [slot, partition] : saved.partitions) {
      Position& read = partitions_[slot].read;
      read = std::max(read, partition.read);
      // Some of its records may be undecided still.
      if (is_mine && partition.leased) lease(slot);
    }
  }
}

Offsets Progress::owned() const {
  Offsets offsets;
  for (const auto& [slot, partition] : partitions_)
    if (partition.owned) offsets[slot] = partition.read.offset;
  return offsets;
}

bool Progress::lease(Slot slot) {
  Partition& partition = partitions_[slot];
  if (partition.leased) return true;
  if (!set_lock(leases_, slot, F_WRLCK)) return false;
  const std::string bytes = leases_.read_at(place_of(slot), sizeof(Handover));
  const Handover handover = bytes.size() == sizeof(Handover) ? load<Handover>(bytes.data()) : Handover();
  if (handover.version == state_format.version) partition.read = std::max(partition.read, handover.position);
  return partition.leased = true;
}

bool Progress::own(const Offsets& partitions) {
  for (auto& [slot, partition] : partitions_) partition.owned = false;
  for (const auto& [slot, ignored] : partitions) partitions_[slot].owned = true;
  return std::ranges::all_of(partitions, [&](const auto& each) { return lease(each.first); });
}

void Progress::adopt(const Answer& group) {
  if (!has_begun()) cluster_id_ = group.cluster_id;
  if (!group.cluster_id.empty() && group.cluster_id != cluster_id_)
    throw Fatal("these brokers belong to another Kafka cluster than the saved offsets do: use --reset or --fresh");
  for (const auto& [slot, offset] : group.offsets) {
    Partition& partition = partitions_[slot];
    partition.in_group = {partition.read.rewinds, offset};
    partition.read = std::max(partition.read, partition.in_group);
    partition.caught_up = false;
  }
}

void Progress::return_leases() {
  for (auto& [slot, partition] : partitions_) {
    if (!partition.leased || partition.owned || partition.decided != partition.read) continue;
    Buffer handover;
    handover.put(Handover{state_format.version, partition.decided});
    leases_.write_at(place_of(slot), handover.view());
    set_lock(leases_, slot, F_UNLCK);
    partition.leased = false;
  }
}

std::string Progress::save(CheckpointId checkpoint, std::optional<MessageNumber> next_message) {
  SavedProgress state{cluster_id_, {}};
  std::map<Slot, Position> moved;
  for (auto& [slot, partition] : partitions_) {
    state.partitions[slot] = {partition.read, partition.leased};
    if (next_message && partition.leased && partition.saved != partition.read)
      moved[slot] = partition.saved = partition.read;
  }
  if (!moved.empty()) receipts_.add(checkpoint, *next_message, std::move(moved));
  return state_format.write(state);
}

void Progress::committed(CheckpointId checkpoint, MessageNumber decided) {
  receipts_.release(checkpoint, decided, [&](const std::map<Slot, Position>& positions) {
    for (const auto& [slot, position] : positions) partitions_[slot].decided = position;
  });
  return_leases();
}

Offsets Progress::untold() const {
  Offsets offsets;
  for (const auto& [slot, partition] : partitions_)
    if (partition.owned && partition.decided > partition.in_group) offsets[slot] = partition.decided.offset;
  return offsets;
}

void Progress::told(const Offsets& offsets) {
  for (const auto& [slot, offset] : offsets) {
    Partition& partition = partitions_[slot];
    // An offset beyond `decided` is from before a rewind.
    if (offset <= partition.decided.offset) partition.in_group = {partition.decided.rewinds, offset};
  }
}

bool Progress::all_told() const {
  return std::ranges::all_of(
      partitions_, [](const auto& each) { return !each.second.owned || each.second.in_group >= each.second.read; });
}

}  // namespace stormlite::kafka
