#include "runtime/components/aggregation/window.hpp"

namespace stormlite {
namespace {

// A record's time is its position among its key's records.
class CountWindows final : public CommittingBolt {
 public:
  explicit CountWindows(Context& context)
      : panes_(context, grid_of(context.info().options)),
        seen_(context, "seen", context.info().options.texts("by").size()),
        key_(context.info().inputs[0].positions_of(context.info().options.texts("by")),
             context.info().inputs[0].fields.size()) {}

  void check(const Input& input) override { panes_.check(input); }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& out) override {
    const TupleView key = key_(input.values);
    int64_t& seen = seen_.update(key);
    panes_.add(key, seen, input);
    if (++seen % panes_.grid.slide == 0) emit(panes_.schedule[key], seen, out);
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Panes::Key* found = panes_.schedule.find(key);
    if (found != nullptr) show_open(found->panes, panes_.groups, members, [&](Time at) { members.add(at); });
    return found != nullptr;
  }

  // Records that no window has shown yet get a short one.
  bool finish(CommitOutput& out) override {
    while (panes_.schedule.next_due() != after_all_time) {
      if (!out.has_room()) return false;
      const auto& seen = *seen_.find(panes_.schedule.next().key());
      if (seen.value() % panes_.grid.slide != 0) emit(panes_.schedule.next(), seen.value(), out);
      panes_.discard(panes_.schedule[seen.key()]);
      seen_.erase(seen);
    }
    return true;
  }

 private:
  void emit(Panes::Key& key, int64_t seen, CommitOutput& out) {
    row_.clear();
    row_.add(std::max<int64_t>(key.due() - panes_.grid.size, 0));
    row_.add(seen);
    panes_.close_window(key, row_);
    out.emit_tuple(StreamId::first, row_.view());
  }

  Panes panes_;
  StateTable<int64_t> seen_;
  KeyPicker key_;
  TupleBuilder row_;
};

}  // namespace

std::unique_ptr<Component> make_count_windows(Context& context) { return std::make_unique<CountWindows>(context); }

}  // namespace stormlite
