// Tumbling and sliding windows. Time is cut into panes wherever a window starts or ends, so a record updates one pane
// however many windows it is in, and a window is put together from its panes when it closes.
#pragma once

#include "runtime/components/aggregation/slider.hpp"

namespace stormlite {

// Windows of `size` that end at `phase` plus each multiple of `slide`.
struct Grid {
  // The end of the first window that holds this time.
  Time first_end(Time time) const { return floor_to(time - phase, slide) + phase + slide; }
  Time pane_start(Time time) const {
    return size == slide ? first_end(time) - slide : std::max(first_end(time), first_end(time + size) - size) - slide;
  }

  Time size;
  Time slide;
  Time phase;
};

class Panes {
 public:
  struct Index {
    std::map<Time, const Groups::Entry*> panes;  // by their start
    std::unique_ptr<Slider> slider;
    Time slid_until = before_all_time;  // the panes before this are in the slider
  };
  // A key that has panes. Its due() is the end of its next window.
  using Key = Schedule<Index>::Slot;

  Panes(Context& context, Grid windows);

  void check(const Input& input) { groups.check(input); }
  // No window that holds this time may have been closed.
  void add(TupleView key, Time time, const Input& input) {
    const Time start = grid.pane_start(time);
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

  TupleBuilder pane_key_;
  Summary window_;
};

}  // namespace stormlite
