#include "runtime/components/aggregation/window.hpp"

namespace stormlite {
namespace {

class TimeWindows final : public TimedBolt {
 public:
  explicit TimeWindows(Context& context)
      : TimedBolt(context, grid_of(context.info().options).size), panes_(context, grid_of(context.info().options)) {}

  void check(const Input& input) override {
    TimedBolt::check(input);
    panes_.check(input);
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Panes::Key* found = panes_.schedule.find(key);
    if (found != nullptr) show_open(found->panes, panes_.groups, members, [&](Time at) { add_time(at, members); });
    return found != nullptr;
  }

 private:
  Time deadline(Time time) override { return panes_.pane_at(time).first_end; }
  void admit(const Input& input, TupleView key, Time time, CommitOutput& /*out*/) override {
    panes_.add(key, time, input);
  }
  size_t entry_count() const override { return panes_.groups.entry_count(); }
  Time next_due() const override { return panes_.schedule.next_due(); }

  void release_next(CommitOutput& out) override {
    if (const Time end = next_due(); std::exchange(bounds_end_, end) != end) {
      bounds_.clear();
      add_time(end - panes_.grid.size, bounds_);
      add_time(end, bounds_);
    }
    row_.clear();
    row_.add_all(bounds_.view());
    panes_.close_window(panes_.schedule.next(), row_);
    out.emit_tuple(StreamId::first, row_.view());
  }

  Panes panes_;
  TupleBuilder bounds_;  // the same for all the keys of a window
  Time bounds_end_ = before_all_time;
  TupleBuilder row_;
};

}  // namespace

std::unique_ptr<Component> make_time_windows(Context& context) { return std::make_unique<TimeWindows>(context); }

}  // namespace stormlite
