#include "runtime/task/core/updates.hpp"

namespace stormlite {

void UpdateWriter::start_run(RootId root, Edges edges) {
  constexpr size_t frame_bytes = size_t{64} << 10;
  while (first_ < end_) {
    const Serial serial = serial_of(RootId{first_});
    const uint64_t most = batches_.size() == 1 ? UINT16_MAX : acker_block - serial % acker_block;
    const auto count = static_cast<uint16_t>(std::min(end_ - first_, most));
    const size_t acker = acker_for(serial, batches_.size());
    auto& [frame, end] = batches_[acker];
    const auto gap = static_cast<uint16_t>(std::min<uint64_t>(first_ - end, full_root_gap));

    if (frame.empty()) frame.extend(sizeof(FrameHeader));
    store(store(store(frame.extend(sizeof gap + sizeof count + sizeof edges_), gap), count), edges_);
    if (gap == full_root_gap) frame.put(first_);
    end = first_ += count;
    if (frame.size() >= frame_bytes) send(acker);
  }
  first_ = end_ = number_of(root);
  edges_ = edges;
}

void UpdateWriter::send(size_t acker) {
  Batch batch = std::exchange(batches_[acker], {});
  task_.send(kind_, task_.site.layout.ackers()[acker], std::move(batch.frame));
}

void UpdateWriter::flush() {
  start_run(RootId::untracked, Edges::none);
  for (size_t acker = 0; acker < batches_.size(); ++acker)
    if (!batches_[acker].frame.empty()) send(acker);
}

}  // namespace stormlite
