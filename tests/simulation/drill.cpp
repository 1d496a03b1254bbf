#include "tests/simulation/drill.hpp"

#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/sdk/state_table.hpp"

namespace stormlite::simulation {
namespace {

using namespace std::chrono_literals;

Auditor::Delivery delivery_of(const Input& input) { return input.values.encoded().begin(); }
bool is_poisoned(int64_t number, Poison how) {
  return drill->poisons.contains(number) && drill->poisons[number] == how;
}
TupleBuilder row(int64_t number) { return {number, number % Drill::keys}; }

class Numbers final : public Spout {
 public:
  explicit Numbers(Context& context)
      : step_(static_cast<int64_t>(context.info().parallelism)),
        next_(context.info().options.integer("from") + static_cast<int64_t>(context.info().index)),
        end_(context.info().options.integer("from") + context.info().options.integer("count")) {
    if (drill->routine_restarts > 0) {
      --drill->routine_restarts;
      throw Restart("joining anew", true);
    }
    if (!context.saved_states().empty()) next_ = unpacked<int64_t>(context.saved_states()[context.info().index]);
  }

  Status next(SpoutOutput& out) override {
    for (; next_ < end_ && out.has_room(); next_ += step_) {
      out.set_place("number ", next_);
      if (next_ % 3 == 1 && Drill::tuples_in_message(next_) == 1) {
        out.emit(next_, next_ % Drill::keys);
        continue;
      }
      out.begin_message(next_);
      for (int64_t i = 0; i < Drill::tuples_in_message(next_); ++i) out.emit(next_, next_ % Drill::keys);
      out.end_message();
    }
    return next_ < end_ ? Status::more : Status::ended;
  }

  std::string save(CheckpointId /*checkpoint*/) override { return packed(next_); }
  void ack(Value id) override { hear(id.integer(), false); }
  void fail(Value id) override { hear(id.integer(), true); }

 private:
  static void hear(int64_t number, bool dead) {
    if (!drill->heard.insert(number).second) drill->auditor->object("a spout heard of one id twice");
    if (dead != (drill->poisons.contains(number) && !is_poisoned(number, Poison::crashes_keep)))
      drill->auditor->object("a spout heard the wrong verdict on " + std::to_string(number));
  }

  int64_t step_, next_, end_;
};

// Emits first and fails afterwards, which is the case that makes plain replay count twice.
class Relay final : public Bolt {
 public:
  explicit Relay(Context& context) : context_(context), is_right_(context.info().component == "right") {}

  void execute(const Input& input, BoltOutput& out) override {
    const int64_t number = input.values[0].integer();
    if (drill->dice.one_in(20)) drill->world->interrupt();
    if (drill->dice.one_in(10) && !drill->poisons.contains(number)) {
      put_off_.emplace(context_.now() + Duration(drill->dice.below(5'000'000)),
                       PutOff{out.hold(), number, delivery_of(input)});
      return;
    }
    for (int64_t i = 0; i < Drill::copies(number); ++i) out.emit_tuple(StreamId::first, input.values);
    if (misbehave(number))
      out.hold();
    else
      drill->auditor->done(delivery_of(input));
  }

  void poll(BoltOutput& out) override {
    while (!put_off_.empty() && put_off_.begin()->first <= context_.now()) {
      const PutOff tuple = put_off_.extract(put_off_.begin()).mapped();
      for (int64_t i = 0; i < Drill::copies(tuple.number); ++i)
        out.emit_anchored({&tuple.id, 1}, {row(tuple.number).view()});
      if (is_right_ && drill->outage) {
        out.fail(tuple.id, "the database is down");
        continue;
      }
      drill->auditor->done(tuple.delivery);
      out.ack(tuple.id);
    }
    if (!put_off_.empty()) context_.wake_at(put_off_.begin()->first);
  }

 private:
  struct PutOff {
    Held id;
    int64_t number;
    Auditor::Delivery delivery;
  };

  // Returns whether to forget the ack.
  bool misbehave(int64_t number) const {
    if (is_right_) {
      if (drill->outage) throw Error("the database is down");
      if (is_poisoned(number, Poison::fails)) throw Error("poison");
      if (is_poisoned(number, Poison::is_rejected)) throw Reject("poison");
      if (is_poisoned(number, Poison::crashes)) throw Restart("poison");
      if (is_poisoned(number, Poison::is_never_acked)) return true;
    }
    if (drill->mishap_one_in == 0 || !drill->dice.one_in(drill->mishap_one_in) || drill->mishaps[number]++ > 0)
      return false;
    if (drill->dice.one_in(4)) throw RetryLater(3ms, "not now");
    if (drill->mishaps_include_drops && drill->dice.one_in(4)) return true;
    throw Error("bad luck");
  }

  Context& context_;
  bool is_right_;
  std::multimap<Instant, PutOff> put_off_;
};

class Pair final : public Bolt {
 public:
  explicit Pair(Context& /*context*/) {}

  void execute(const Input& input, BoltOutput& out) override {
    held_.push_back(out.hold());
    deliveries_.push_back(delivery_of(input));
    if (held_.size() == 2) tick(out);
  }

  void tick(BoltOutput& out) override {
    if (!held_.empty()) out.emit_anchored(held_, {row(0).view()});
    for (const Auditor::Delivery delivery : std::exchange(deliveries_, {})) drill->auditor->done(delivery);
    for (const Held id : std::exchange(held_, {})) out.ack(id);
  }

 private:
  std::vector<Held> held_;
  std::vector<Auditor::Delivery> deliveries_;
};

class Leaf final : public Bolt {
 public:
  explicit Leaf(Context& /*context*/) {}
  void execute(const Input& input, BoltOutput& /*out*/) override { drill->auditor->done(delivery_of(input)); }
};

class Keep final : public CommittingBolt {
 public:
  explicit Keep(Context& context) : totals_(context, "totals", 1) {}

  void check(const Input& input) override { drill->auditor->done(delivery_of(input)); }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& out) override {
    ++totals_.update(TupleBuilder{input.values[1]}.view());
    out.emit_tuple(StreamId::first, input.values);
    if (is_poisoned(input.values[0].integer(), Poison::crashes_keep)) throw Error("poison");
    if (drill->dice.one_in(20)) drill->world->interrupt();
  }

  // One key a call, so that checkpoints and deaths fall in between.
  bool finish(CommitOutput& out) override {
    for (size_t slot = 0; slot < totals_.slot_count(); ++slot) {
      const auto* entry = totals_.at_slot(slot);
      if (entry == nullptr) continue;
      out.emit_tuple(StreamId{1}, TupleBuilder{-1 - entry->key()[0].integer(), entry->value()}.view());
      totals_.erase(*entry);
      return false;
    }
    return true;
  }

 private:
  StateTable<int64_t> totals_;
};

class Ledger final : public CommittingBolt {
 public:
  explicit Ledger(Context& context) : context_(context) {
    if (!context.saved_states().empty()) state_ = unpacked<State>(context.saved_states()[0]);
  }

  void check(const Input& input) override { drill->auditor->done(delivery_of(input)); }

  void apply(const Input& input, Origin origin, CommitOutput& out) override {
    const int64_t number = input.values[0].integer();
    state_.seen[number] += number < 0 ? input.values[1].integer() : 1;
    if (context_.info().inputs[input.stream].component != "right") return;
    if (number < std::exchange(state_.newest[origin.source], number)) drill->auditor->object("applied out of order");
    if (out.place().text() != "number " + std::to_string(number)) drill->auditor->object("a tuple has the wrong place");
  }

  std::string save(CheckpointId /*checkpoint*/) override {
    drill->ledger = state_.seen;
    return packed(state_);
  }

 private:
  struct State {
    std::map<int64_t, int64_t> seen;
    std::map<TaskId, int64_t> newest;
  };

  Context& context_;
  State state_;
};

template <class Kind>
Registration bolt_type(const char* name, const Shape& shape) {
  return Registration({.name = name,
                       .section = Section::bolts,
                       .describe = [shape](const Proposal&) { return shape; },
                       .create = construct<Kind>});
}

const Stream rows{"default", {"n", "key"}};

const Registration drill_types[] = {
    Registration(
        {.name = "numbers",
         .section = Section::spouts,
         .options = {{"from", OptionKind::integer}, {"count", OptionKind::integer}, {"rate", OptionKind::number}},
         .describe =
             [](const Proposal& proposal) {
               return Shape{
                   .role = Role::spout, .streams = {rows}, .finite = true, .rate = proposal.options.number("rate")};
             },
         .create = construct<Numbers>}),
    bolt_type<Relay>("relay", {.streams = {rows}}),
    bolt_type<Pair>("pair", {.streams = {rows}, .tick = 4ms}),
    bolt_type<Leaf>("leaf", {}),
    bolt_type<Keep>("keep", {.role = Role::committing_bolt,
                             .streams = {rows, {"totals", {"n", "total"}}},
                             .keys = {{"key"}},
                             .checks_input = true}),
    bolt_type<Ledger>("ledger", {.role = Role::committing_bolt, .checks_input = true}),
};

}  // namespace
}  // namespace stormlite::simulation
