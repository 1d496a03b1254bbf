#include "runtime/components/aggregation/panes.hpp"

namespace stormlite {

Panes::Panes(Context& context, Grid windows) : grid(windows), groups(context, 1) {
  groups.for_each([&](const Groups::Entry& pane) {
    const auto [key, start] = split_key(pane.key(), groups.table.grouped_by);
    index(schedule[key], start[0].integer(), pane);
  });
}

void Panes::index(Key& key, Time start, const Groups::Entry& pane) {
  key.panes.emplace_hint(key.panes.end(), start, &pane);
  if (key.panes.begin()->first == start) schedule.set_due(key, next_end(key));
}

// The oldest pane carries the end of the key's last window, so that a restart does not emit that window again.
Time Panes::next_end(const Key& key) const {
  const auto& [start, oldest] = *key.panes.begin();
  return std::max(grid.first_end(start), oldest->value().emitted + grid.slide);
}

void Panes::close_window(Key& key, TupleBuilder& row) {
  const Time end = key.due();
  row.add_all(key.key());
  if (grid.size == grid.slide) {
    groups.add_results(*key.panes.begin()->second, row);
  } else {
    if (!key.slider) key.slider = std::make_unique<Slider>(groups.tally_count());
    for (auto pane = key.panes.lower_bound(key.slid_until); pane != key.panes.end() && pane->first < end; ++pane)
      key.slider->push(*pane->second);
    key.slid_until = end;
    key.slider->summarize(window_);
    groups.add_results(window_, *key.slider, row);
  }

  const Time next_start = end + grid.slide - grid.size;
  for (auto pane = key.panes.begin(); pane != key.panes.end() && pane->first < next_start;) {
    if (key.slider) key.slider->pop(*pane->second);
    groups.erase(*pane->second);
    pane = key.panes.erase(pane);
  }
  if (key.panes.empty()) return schedule.erase(key);
  if (const auto& [start, oldest] = *key.panes.begin(); start < end) groups.table.change(*oldest).emitted = end;
  schedule.set_due(key, next_end(key));
}

void Panes::discard(Key& key) {
  for (const auto& [start, pane] : key.panes) groups.erase(*pane);
  schedule.erase(key);
}

}  // namespace stormlite
