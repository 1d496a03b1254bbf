#include "runtime/task/protocol/bundles.hpp"

#include "runtime/task/protocol/tuples.hpp"

namespace stormlite {

void BundleReader::read_anchors(uint8_t step) {
  others_.clear();
  for (; step == other_root_step; step = unread_.get<uint8_t>()) others_.push_back(unread_.get<Anchor>());
  if (step != new_run_step) throw_malformed("a tuple with several roots lacks its last");
  anchor_ = unread_.get<Anchor>();
}

std::span<const RootId> BundleReader::gather_roots() {
  roots_.clear();
  for_each_anchor([&](Anchor anchor) { roots_.push_back(anchor.root); });
  return roots_;
}

void BundleWriter::start_run(Anchor anchor) {
  frame.put(new_run_step);
  frame.put(anchor);
  frame.put(uint32_t{0});
  root_ = anchor.root;
  edge_ = anchor.edge;
  tuples_at_ = frame.size();
}

void BundleWriter::add_shared(std::span<const Anchor> anchors, TupleView tuple) {
  for (const Anchor& other : anchors.first(anchors.size() - 1)) {
    frame.put(other_root_step);
    frame.put(other);
  }
  start_run(anchors.back());
  add(root_, EncodedTuple(tuple));
  store(frame.data() + tuples_at_ - sizeof(uint32_t), static_cast<uint32_t>(frame.size() - tuples_at_) | shared_bundle);
  root_ = no_run;
}

Buffer BundleWriter::take_frame() {
  root_ = no_run;
  return std::move(frame);
}

}  // namespace stormlite
