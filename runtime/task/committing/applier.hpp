// Hands tuples to a committing bolt's apply(), and helps the supervisor find the one that makes it crash.
#pragma once

#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/task/core/component_context.hpp"
#include "runtime/task/source/source.hpp"

namespace stormlite {

class Applier final : private CommitOutput {
 public:
  // Which message a tuple belongs to.
  struct Provenance {
    Origin origin;
    MessageNumber number = 0;
    Place place;
  };

  Applier(Task& task, Source& source, Inheritance& inheritance, const command::Begin& begin);

  void apply(const Input& input, const Provenance& provenance) {
    if (!applying_) [[unlikely]]
      begin_run();
    provenance_ = &provenance;
    if (*task_.board.executed < suspicion_.careful_until) [[unlikely]]
      return apply_carefully(input);
    apply_or_reject(input);
    task_.board.executed.add(1);
  }
  // Gives back a dead letter of Kind::tuple. False if the bolt no longer has the input that it came by.
  bool apply_again(const DeadLetter& letter);

  // Ends a run of apply() calls, so that the bolt's other methods may be called.
  CommittingBolt& bolt();
  const CommittingBolt& bolt_as_it_is() const { return *bolt_; }
  CommitOutput& output() { return *this; }
  Source& source() { return source_; }
  ComponentContext& context() { return context_; }

  bool accepting() const { return accepting_; }
  bool has_room() override { return source_.has_room() && !task_.should_yield(); }
  // Calls finish() while there is room. True once it is through.
  bool finish();
  bool finished() const { return finished_; }

 private:
  void apply_or_reject(const Input& input) {
    try {
      bolt_->apply(input, provenance_->origin, *this);
    } catch (const Reject& reject) {
      dead_letter(input.stream, input.values, reject.what(), place());
    }
  }
  void begin_run();
  void apply_carefully(const Input& input);
  void add_dead_letter(size_t input_stream, TupleView values, std::string_view error, Place where, uint32_t attempts);

  void emit_values(StreamId stream, std::span<const Value> values) override;
  void emit_tuple(StreamId stream, TupleView tuple) override;
  void emit_as(const Emission& emission) override;
  void dead_letter(size_t input_stream, TupleView values, std::string_view error, Place where) override {
    add_dead_letter(input_stream, values, error, where, 1);
  }
  Place place() const override { return provenance_->place; }
  void set_accepting(bool accepting) override { accepting_ = accepting; }

  Task& task_;
  Source& source_;
  ApplySuspicion suspicion_;
  const Provenance nowhere_;
  const Provenance* provenance_ = &nowhere_;
  Buffer message_;
  bool applying_ = false;
  bool accepting_ = true;
  bool finished_;
  ComponentContext context_;
  std::unique_ptr<CommittingBolt> bolt_;
};

}  // namespace stormlite
