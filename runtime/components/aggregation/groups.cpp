#include "runtime/components/aggregation/groups.hpp"

#include "runtime/components/aggregation/schedule.hpp"

namespace stormlite {
namespace {

class GroupTallies final : public Tallies {
 public:
  explicit GroupTallies(const Groups::Entry& entry) : entry_(entry) {}

  size_t size(size_t tally) const override {
    return entry_.value().tallies.empty() ? 0 : entry_.value().tallies[tally].size();
  }
  void list(size_t tally, std::vector<Item>& to) const override {
    Groups::for_each_count(entry_, tally,
                           [&](std::string_view value, int64_t count) { to.push_back({TupleView(value)[0], count}); });
  }

 private:
  const Groups::Entry& entry_;
};

}  // namespace

void Group::pack(TupleBuilder& to) const {
  stormlite::pack(to, summary);
  for (const int64_t number : {first, last, emitted}) to.add(number);
}

Group Group::unpack(Reader& from) {
  return {stormlite::unpack<Summary>(from), stormlite::unpack<Time>(from), stormlite::unpack<Time>(from),
          stormlite::unpack<int64_t>(from)};
}

Groups::Groups(Context& context, size_t own_fields)
    : table(context, "groups", context.info().options.texts("by").size()),
      context_(context),
      aggregates_(context.info().options, context.info().inputs) {
  for (size_t tally = 0; tally < aggregates_.tally_count(); ++tally)
    counts_.emplace_back(context, "tally" + std::to_string(tally), table.grouped_by);
  for (size_t tally = 0; tally < counts_.size(); ++tally) {
    for (size_t slot = 0; slot < counts_[tally].slot_count(); ++slot) {
      const Group::Count* item = counts_[tally].at_slot(slot);
      if (item == nullptr) continue;
      const Entry* entry = table.find(split_key(item->key(), table.grouped_by + own_fields).first);
      invariant(entry != nullptr);
      link(*entry, tally, *item);
    }
  }
}

void Groups::link(const Entry& entry, size_t tally, const Group::Count& item) const {
  entry.value().tallies.resize(counts_.size());
  entry.value().tallies[tally].push_back(&item);
}

void Groups::count(const Entry& entry, size_t tally, Value value, int64_t times) {
  if (value.is(Type::null)) return;
  count_key_.clear();
  count_key_.add_all(entry.key());
  count_key_.add(value);
  const Group::Count& item = counts_[tally].find_or_add(count_key_.view());
  if (item.value() == 0) link(entry, tally, item);
  counts_[tally].change(item) += times;
}

// The smaller one moves, so that no value moves more than log n times.
const Groups::Entry& Groups::merge(const Entry& a, const Entry& b) {
  if (a.value().summary.records < b.value().summary.records) return merge(b, a);
  Group& group = table.change(a);
  group.summary.merge(b.value().summary);
  group.first = std::min(group.first, b.value().first);
  group.last = std::max(group.last, b.value().last);
  for (size_t tally = 0; tally < counts_.size(); ++tally)
    for_each_count(b, tally,
                   [&](std::string_view value, int64_t times) { count(a, tally, TupleView(value)[0], times); });
  erase(b);
  return a;  // NOLINT(bugprone-return-const-ref-from-parameter): entries live in the table
}

void Groups::erase(const Entry& entry) {
  for (size_t tally = 0; tally < entry.value().tallies.size(); ++tally)
    for (const Group::Count* item : entry.value().tallies[tally]) counts_[tally].erase(*item);
  if (!entry.value().summary.cells.empty()) spare_cells_.push_back(std::move(table.change(entry).summary.cells));
  table.erase(entry);
}

size_t Groups::entry_count() const {
  size_t entries = table.size();
  for (const StateTable<int64_t>& tally : counts_) entries += tally.size();
  return entries;
}

void Groups::add_results(const Entry& entry, TupleBuilder& to) {
  add_results(entry.value().summary, GroupTallies(entry), to);
}

void Groups::show(const Entry& entry, TupleBuilder& members) {
  TupleBuilder results;
  add_results(entry, results);
  Reader values(results.view().encoded());
  for (const auto& [name, call] : named_texts(context_.info().options, "aggregates"))
    members.add_all(TupleBuilder{name, Value::decode(values)}.view());
}

}  // namespace stormlite
