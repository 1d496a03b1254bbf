// Where a committing bolt keeps the tuples of attempts that are not decided yet. Nothing is copied: an entry points
// into the frame that it arrived in, and the frame is freed with its last entry.
#pragma once

#include <memory>
#include <set>

#include "runtime/acking/ids.hpp"
#include "runtime/acking/sparse_array.hpp"

namespace stormlite {

class Staging {
 public:
  struct Frame {
    std::shared_ptr<const void> owner;
    size_t bytes = 0;
    size_t input = 0;
    TaskId sender{};
    std::set<const char*> applied_once;  // bundles with several roots that one of them has applied
    size_t entries = 0;
  };
  using FrameId = uint32_t;

  struct Entry {
    const char* bundle = nullptr;
    FrameId frame = 0;
    uint32_t earlier = 0;  // in earlier_, where one attempt has several entries
  };

  // The attempts of one source, by serial. A bolt with many tasks sees few of them in each.
  using Shelf = SparseArray<Entry>;

  // The caller holds the frame until it calls release(), as each entry does.
  FrameId add_frame(Frame frame);
  Frame& frame(FrameId id) { return frames_[id]; }
  void release(FrameId id) {
    if (--frames_[id].entries == 0) free_frame(id);
  }
  size_t bytes() const { return bytes_; }

  // Ignores an attempt that has lost.
  void add(Shelf& shelf, Serial serial, const char* bundle, FrameId frame) {
    if (serial < shelf.first()) return;
    const bool has_earlier = shelf.contains(serial);
    if (has_earlier && shelf[serial].frame == lost) return;
    shelf.set(serial, {bundle, frame, has_earlier ? shelve_earlier(shelf[serial]) : 0});
    ++frames_[frame].entries;
  }

  // Removes the entries of an attempt that the shelf contains, and adds them to `to`, the newest first. Each still
  // holds its frame.
  void take(Shelf& shelf, Serial serial, std::vector<Entry>& to) {
    if (shelf[serial].frame == lost) return;
    to.push_back(shelf[serial]);
    shelf.erase(serial);
    while (const uint32_t earlier = to.back().earlier) {
      to.push_back(earlier_[earlier]);
      free_earlier_.push_back(earlier);
    }
  }

  // Drops these attempts' entries, and any that are yet to come.
  void drop(Shelf& shelf, SerialRun losers);
  void drop_below(Shelf& shelf, Serial serial);

 private:
  static constexpr FrameId lost = UINT32_MAX;

  uint32_t shelve_earlier(const Entry& entry);
  void free_frame(FrameId id);
  void discard(Shelf& shelf, Serial serial);

  std::vector<Frame> frames_;
  std::vector<FrameId> free_frames_;
  std::vector<Entry> earlier_ = std::vector<Entry>(1);  // 0 means none
  std::vector<uint32_t> free_earlier_;
  std::vector<Entry> discarded_;
  size_t bytes_ = 0;
};

}  // namespace stormlite
