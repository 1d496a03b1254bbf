// Tumbling and sliding windows. Time is cut into panes wherever a window starts or ends, so a record updates one pane
// however many windows it is in, and a window is put together from its panes when it closes.
#pragma once

#include "runtime/components/aggregation/slider.hpp"

namespace stormlite {

// Windows of `size` that end at `phase` plus each multiple of `slide`.
struct Grid {
  // The end of the first window that holds this time.
  Time first_end(Time time) const { return floor_to(time - phase, slide) + phase + slide; }

  struct Pane {
    Time start = 0;
    Time end = 0;
    Time first_end = 0;
  };
  Pane pane_at(Time time) const {
    const Time next_end = first_end(time);
    const Time next_start = first_end(time + size) - size;
    return {std::max(next_end, next_start) - slide, std::min(next_end, next_start), next_end};
  }

  Time size;
  Time slide;
  Time phase;
};

class Panes {
 public:
  struct Index {
    PooledMap<Time, const Groups::Entry*> panes;  // by their start
    std::unique_ptr<Slider> slider;
    Time slid_until = before_all_time;  // the panes before this are in the slider
  };
  // A key that has panes. Its due() is the end of its next window.
  using Key = Schedule<Index>::Slot;

  Panes(Context& context, Grid windows);

  void check(const Input& input) { groups.check(input); }
  // Most records are in the pane of the one before, which saves dividing.
  const Grid::Pane& pane_at(Time time) {
    if (time < last_pane_.start || time >= last_pane_.end) last_pane_ = grid.pane_at(time);
    return last_pane_;
  }
  // No window that holds this time may have been closed.
  void add(TupleView key, Time time, const Input& input) {
    const Time start = pane_at(time).start;
    pane_key_.clear();
    pane_key_.add_all(key);
    pane_key_.add(start);
    const Groups::Entry& pane = groups.add(pane_key_.view(), time, input);
    if (pane.value().summary.records == 1) index(schedule[key], start, pane);
  }
  // Adds the key and the aggregates of its next window, and lets go of what no later window needs.
  void close_window(Key& key, TupleBuilder& row);
  void discard(Key& key);

  const Grid grid;
  Schedule<Index> schedule;
  Groups groups;

 private:
  void index(Key& key, Time start, const Groups::Entry& pane);
  Time next_end(const Key& key) const;

  Grid::Pane last_pane_;
  TupleBuilder pane_key_;
  Summary window_;
};

}  // namespace stormlite
