#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/state_table.hpp"

namespace stormlite {
namespace {

class Count final : public CommittingBolt {
 public:
  explicit Count(Context& context)
      : emits_changes_(context.info().options.has("emit_every")),
        tallies_(context, "counts", context.info().options.texts("by").size()) {
    for (const InputStream& input : context.info().inputs)
      keys_.emplace_back(input.positions_of(context.info().options.texts("by")), input.fields.size());
    for (size_t slot = 0; emits_changes_ && slot < tallies_.slot_count(); ++slot)
      if (const Entry* entry = tallies_.at_slot(slot); entry != nullptr && entry->value().shown == Shown::not_yet)
        changed_.push_back(entry);
  }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& out) override {
    batch_.add(keys_[input.stream](input.values));
    if (batch_.full()) flush(out);
  }

  void flush(CommitOutput& /*out*/) override {
    tallies_.find_or_add_each(batch_, [&](const Entry& entry) {
      Tally& tally = tallies_.change(entry);
      if (emits_changes_ && (tally.shown != Shown::not_yet || tally.count == 0)) changed_.push_back(&entry);
      tally = {tally.count + 1, Shown::not_yet};
    });
    next_slot_ = 0;
  }

  void tick(CommitOutput& /*out*/) override { due_ = changed_.size(); }

  void poll(CommitOutput& out) override {
    for (; due_ > 0 && out.has_room(); --due_, changed_.pop_front()) show(*changed_.front(), Shown::as_running, out);
  }

  bool finish(CommitOutput& out) override {
    changed_.clear();
    due_ = 0;
    for (; next_slot_ < tallies_.slot_count(); ++next_slot_) {
      if (!out.has_room()) return false;
      const Entry* entry = tallies_.at_slot(next_slot_);
      if (entry != nullptr && entry->value().shown != Shown::as_final) show(*entry, Shown::as_final, out);
    }
    next_slot_ = 0;
    return true;
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Entry* entry = tallies_.find(key);
    if (entry != nullptr) members.add_all(TupleBuilder{"count", entry->value().count}.view());
    return entry != nullptr;
  }

 private:
  enum class Shown : uint8_t { not_yet, as_running, as_final };
  struct Tally {
    int64_t count = 0;
    Shown shown = Shown::not_yet;
  };
  using Entry = StateTable<Tally>::Entry;

  void show(const Entry& entry, Shown how, CommitOutput& out) {
    row_.clear();
    row_.add_all(entry.key());
    row_.add(entry.value().count);
    out.emit_tuple(StreamId::first, row_.view());
    tallies_.change(entry).shown = how;
  }

  bool emits_changes_;
  std::vector<KeyPicker> keys_;
  KeyBatch batch_;
  StateTable<Tally> tallies_;
  std::deque<const Entry*> changed_;  // since they were last shown
  size_t due_ = 0;                    // how many of those the last tick is yet to show
  size_t next_slot_ = 0;
  TupleBuilder row_;
};

Shape describe_count(const Proposal& proposal) {
  std::vector<std::string> fields = proposal.options.texts("by");
  Shape shape{.role = Role::committing_bolt, .keys = std::vector(proposal.inputs.size(), fields)};
  shape.identity["by"] = fmt::format("{}", fields);
  if (proposal.options.has("emit_every")) shape.tick = proposal.options.duration("emit_every");
  if (std::ranges::count(fields, "count") > 0)
    proposal.mistake("by", "it adds a field \"count\" itself; rename that field first");
  fields.emplace_back("count");
  shape.streams.push_back({std::string(default_stream), std::move(fields)});
  return shape;
}

const Registration count_type({
    .name = "count",
    .section = Section::bolts,
    .summary = "Counts tuples by key, and emits the key's fields and `count` when the input ends",
    .options = {{.name = "by",
                 .kind = OptionKind::texts,
                 .help = "The fields of the key. Without them, it counts all tuples as one"},
                {.name = "emit_every",
                 .kind = OptionKind::duration,
                 .help = "Also emit the keys that have changed, this often",
                 .minimum = 0.001}},
    .describe = describe_count,
    .create = construct<Count>,
});

}  // namespace
}  // namespace stormlite
