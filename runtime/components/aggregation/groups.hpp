#pragma once

#include <deque>

#include "runtime/components/aggregation/aggregates.hpp"
#include "runtime/sdk/state_table.hpp"

namespace stormlite {

// The records of a key, or of a key's pane or session, as far as the aggregates need them.
struct Group {
  using Count = StateTable<int64_t>::Entry;

  void pack(TupleBuilder& to) const;
  static Group unpack(Reader& from);

  Summary summary;
  Time first = after_all_time;
  Time last = before_all_time;
  int64_t emitted = before_all_time;  // how far its results have gone out, in the bolt's own terms
  // Each tallied value is an entry of its own, so that a checkpoint costs only the counts that changed. These lists,
  // one for each tally, are rebuilt on loading.
  mutable std::vector<std::vector<const Count*>> tallies;
};

// The groups of one task, in managed state.
class Groups {
 public:
  using Entry = StateTable<Group>::Entry;

  // A group's key is the bolt's "by" fields, and then `own_fields` more.
  Groups(Context& context, size_t own_fields);

  // Both throw Reject, before anything has changed.
  void check(const Input& input) { aggregates_.read(input); }
  const Entry& add(TupleView key, Time time, const Input& input) {
    aggregates_.read(input);
    const Entry& entry = table.find_or_add(key);
    Group& group = table.change(entry);
    if (group.summary.records == 0 && !spare_cells_.empty()) {
      group.summary.cells = std::move(spare_cells_.back());
      spare_cells_.pop_back();
    }
    aggregates_.add_to(group.summary, time);
    group.first = std::min(group.first, time);
    group.last = std::max(group.last, time);
    for (size_t tally = 0; tally < counts_.size(); ++tally) count(entry, tally, aggregates_.tallied(tally), 1);
    return entry;
  }
  // Returns the one that remains.
  const Entry& merge(const Entry& a, const Entry& b);
  void erase(const Entry& entry);

  void add_results(const Entry& entry, TupleBuilder& to);
  void add_results(const Summary& summary, const Tallies& tallies, TupleBuilder& to) {
    aggregates_.add_results(summary, tallies, to, context_);
  }

  // Adds the name and the value of each aggregate.
  void show(const Entry& entry, TupleBuilder& members);

  // The groups, and the values that they have tallied.
  size_t entry_count() const;
  size_t tally_count() const { return counts_.size(); }
  // Calls visit(encoded value, count).
  template <class Visit>
  static void for_each_count(const Entry& entry, size_t tally, Visit&& visit) {
    if (entry.value().tallies.empty()) return;
    for (const Group::Count* item : entry.value().tallies[tally])
      visit(item->key().encoded().substr(entry.key().encoded().size()), item->value());
  }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (size_t slot = 0; slot < table.slot_count(); ++slot)
      if (const Entry* entry = table.at_slot(slot)) visit(*entry);
  }

  StateTable<Group> table;

 private:
  void count(const Entry& entry, size_t tally, Value value, int64_t times);
  void link(const Entry& entry, size_t tally, const Group::Count& item) const;

  Context& context_;
  Aggregates aggregates_;
  std::deque<StateTable<int64_t>> counts_;      // one for each tally, by group and value
  std::vector<std::vector<Cell>> spare_cells_;  // the memory of erased groups
  TupleBuilder count_key_;
};

}  // namespace stormlite
