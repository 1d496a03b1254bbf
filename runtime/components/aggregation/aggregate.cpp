#include "runtime/components/aggregation/groups.hpp"
#include "runtime/components/aggregation/timed_bolt.hpp"

namespace stormlite {
namespace {

// Group::emitted is the number of records that the key's last row covered, negated if that row was final.
class AggregateBolt final : public CommittingBolt {
 public:
  explicit AggregateBolt(Context& context)
      : context_(context), groups_(context, 0), ticks_(context.info().options.has("emit_every")) {
    for (const InputStream& input : context.info().inputs)
      keys_.emplace_back(input.positions_of(context.info().options.texts("by")), input.fields.size());
    groups_.for_each([&](const Groups::Entry& entry) {
      if (ticks_ && !has_emitted(entry.value(), entry.value().summary.records)) changed_.push_back(&entry);
    });
  }

  static Shape shape(const Proposal& proposal) {
    const std::vector<std::string> by = proposal.options.texts("by");
    Shape shape{.role = Role::committing_bolt,
                .streams = {{std::string(default_stream), by}},
                .keys = std::vector(proposal.inputs.size(), by),
                .checks_input = true};
    if (proposal.options.has("emit_every")) shape.tick = proposal.options.duration("emit_every");
    check_option(proposal, "by", [&] { FieldPicker(proposal.inputs, by); });
    depend_on(shape, proposal.options, {"by"});
    Aggregates::add_to_shape(proposal, shape);
    return shape;
  }

  void check(const Input& input) override { groups_.check(input); }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& /*out*/) override {
    const Groups::Entry& entry = groups_.add(keys_[input.stream](input.values), 0, input);
    const int64_t before = entry.value().summary.records - 1;
    if (ticks_ && (before == 0 || has_emitted(entry.value(), before))) changed_.push_back(&entry);
    finished_slots_ = 0;
  }

  void tick(CommitOutput& out) override {
    owed_ = changed_.size();
    poll(out);
  }

  void poll(CommitOutput& out) override {
    for (; owed_ > 0 && out.has_room(); --owed_, changed_.pop_front())
      emit(*changed_.front(), changed_.front()->value().summary.records, out);
  }

  bool finish(CommitOutput& out) override {
    changed_.clear();
    owed_ = 0;
    for (; finished_slots_ < groups_.table.slot_count(); ++finished_slots_) {
      if (!out.has_room()) return false;
      const Groups::Entry* entry = groups_.table.at_slot(finished_slots_);
      if (entry != nullptr) emit(*entry, -entry->value().summary.records, out);
    }
    return true;
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Groups::Entry* entry = groups_.table.find(key);
    if (entry != nullptr) groups_.show(*entry, members);
    return entry != nullptr;
  }

 private:
  static bool has_emitted(const Group& group, int64_t records) {
    return group.emitted == records || group.emitted == -records;
  }

  void emit(const Groups::Entry& entry, int64_t mark, CommitOutput& out) {
    if (entry.value().emitted == mark) return;
    row_.clear();
    row_.add_all(entry.key());
    groups_.add_results(entry, row_);
    out.emit_tuple(StreamId::first, row_.view());
    groups_.table.change(entry).emitted = mark;
    context_.request_checkpoint(false);
  }

  Context& context_;
  Groups groups_;
  const bool ticks_;
  std::vector<KeyPicker> keys_;
  std::deque<const Groups::Entry*> changed_;
  size_t owed_ = 0;  // how many of them the last tick has yet to emit
  size_t finished_slots_ = 0;
  TupleBuilder row_;
};

const Registration aggregate_type({
    .name = "aggregate",
    .section = Section::bolts,
    .summary = "Keeps running aggregates by key, and emits them when the input ends",
    .options = {{"by", OptionKind::texts, "The key's fields; without it, all records are one group"},
                Aggregates::option(),
                {.name = "emit_every",
                 .kind = OptionKind::duration,
                 .help = "Also emit the changed keys at this interval",
                 .minimum = 0.001}},
    .describe = AggregateBolt::shape,
    .create = construct<AggregateBolt>,
});

}  // namespace
}  // namespace stormlite
