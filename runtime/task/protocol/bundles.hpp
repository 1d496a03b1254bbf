// The body of a frame of tuples. Consecutive tuples of one tree that go to one task travel as a bundle, which is one
// edge of that tree. An edge id need only be unique within its tree, so a run of bundles with ascending roots shares
// one. That keeps headers short, and lets the acks of a whole run be one update (updates.hpp).
//
// A bundle is a step (u8), a size (u32) and tuples. The step is the root's distance from that of the bundle before, or
// else one of the two below, which a root and an edge follow.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/acking/ids.hpp"
#include "runtime/tuple/value.hpp"

namespace stormlite {

inline constexpr uint8_t new_run_step = 0;
// A tuple with several roots has this for each but the last, with no size and no tuples.
inline constexpr uint8_t other_root_step = UINT8_MAX;
// Set in the size of such a tuple's bundle.
inline constexpr uint32_t shared_bundle = 1U << 31;

struct Anchor {
  RootId root = RootId::untracked;
  Edges edge = Edges::none;
};

// In a bundle each tuple follows its length: one byte, or this byte and a u32.
inline constexpr uint8_t long_tuple = UINT8_MAX;

inline TupleView take_tuple(Reader& bundle) {
  const auto length = bundle.get<uint8_t>();
  return TupleView(bundle.take(length < long_tuple ? length : bundle.get<uint32_t>()));
}

// For a bundle that has been read once, and so is known to be whole. `bundle` is where its tuples begin.
inline uint32_t size_word_of(const char* bundle) { return load<uint32_t>(bundle - sizeof(uint32_t)); }
inline std::string_view tuples_at(const char* bundle) { return {bundle, size_word_of(bundle) & ~shared_bundle}; }
inline bool is_shared(const char* bundle) { return (size_word_of(bundle) & shared_bundle) != 0; }

class BundleReader {
 public:
  void start(std::string_view body) {
    unread_ = Reader(body);
    anchor_ = {};
    others_.clear();
  }
  bool done() const { return unread_.done(); }

  // Moves on to the next bundle, and returns its tuples.
  [[gnu::always_inline]] std::string_view next() {
    const auto step = unread_.get<uint8_t>();
    if (step != new_run_step && step != other_root_step) [[likely]]
      anchor_.root = RootId{number_of(anchor_.root) + step};
    else
      read_anchors(step);
    return unread_.take(unread_.get<uint32_t>() & ~shared_bundle);
  }
  const Anchor& anchor() const { return anchor_; }
  // Of a tuple with several roots, all but anchor().
  std::span<const Anchor> other_anchors() const { return others_; }
  // Valid until the next bundle.
  std::span<const RootId> roots() { return others_.empty() ? std::span(&anchor_.root, 1) : gather_roots(); }

  template <class Visit>
  void for_each_anchor(Visit&& visit) const {
    visit(anchor_);
    for (const Anchor& other : others_) visit(other);
  }

 private:
  void read_anchors(uint8_t step);
  std::span<const RootId> gather_roots();

  Reader unread_;
  Anchor anchor_;
  std::vector<Anchor> others_;
  std::vector<RootId> roots_;
};

// Writes bundles after whatever the frame starts with.
class BundleWriter {
 public:
  Buffer frame;

  // Whether a tuple of this tree can join the current run.
  bool continues_run(RootId root) const { return number_of(root) - number_of(root_) < other_root_step; }

  // The tuple must continue the run. Returns the edge that it made, if it is the first of its bundle. Whether it is
  // cannot be predicted under a fields grouping, so nothing here branches on that.
  template <class Tuple>
  [[gnu::always_inline]] Edges add(RootId root, const Tuple& tuple) {
    const size_t step = number_of(root) - number_of(std::exchange(root_, root));
    const uint64_t opens = -uint64_t{step != 0};
    const size_t header = opens & (1 + sizeof(uint32_t));
    const size_t start = frame.size();
    const size_t tuples_at = tuples_at_ += opens & (start + header - tuples_at_);
    const Edges made{opens & number_of(edge_)};
    const size_t size = tuple.size();
    const size_t added = header + (size < long_tuple ? 1 : 1 + sizeof(uint32_t)) + size;

    char* to = frame.extend(added);
    store(to, static_cast<uint8_t>(step));
    store(to - start + tuples_at - sizeof(uint32_t), static_cast<uint32_t>(start + added - tuples_at));
    to = store(to + header, static_cast<uint8_t>(std::min<size_t>(size, long_tuple)));
    tuple.write(size < long_tuple ? to : store(to, static_cast<uint32_t>(size)));
    return made;
  }

  // Opens a bundle that is the first of its run.
  void start_run(Anchor anchor);
  // A tuple with several roots is a run by itself.
  void add_shared(std::span<const Anchor> anchors, TupleView tuple);
  Buffer take_frame();

 private:
  static constexpr RootId no_run{uint64_t{1} << 63};

  RootId root_ = no_run;
  Edges edge_ = Edges::none;
  size_t tuples_at_ = 0;
};

}  // namespace stormlite
