#include "runtime/task/source/spout_task.hpp"

#include "runtime/task/core/component_context.hpp"
#include "runtime/task/core/pacer.hpp"
#include "runtime/task/source/source.hpp"
#include "runtime/tuple/pack.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

class SpoutTask final : public Task, private SpoutOutput {
 public:
  SpoutTask(const Site& where, const TaskPlan& what, const command::Begin& begin, Inheritance inheritance,
            SpoutTask* predecessor)
      : Task(where, what), source_(*this, inheritance, begin) {
    const size_t tasks = plan.component->parallelism;
    if (const auto rate = plan.component->shape.rate) pacer_.emplace(*rate / static_cast<double>(tasks));
    if (const auto limit = site.layout.topology().limit) {
      const uint64_t share = *limit / tasks + (plan.index < *limit % tasks ? 1 : 0);
      left_to_take_ = share - std::min(share, *board.source.emitted);
    }
    if (predecessor != nullptr) {
      take_over_from(*predecessor);
    } else {
      context_ = std::make_unique<ComponentContext>(*this, inheritance.saved, std::move(inheritance.component_states));
      spout_ = context_->create<Spout>();
    }
  }

  void receive(const FrameHeader& header, Frame frame) override {
    if (!source_.receive(header, frame)) throw_malformed("a spout got a frame that is not for spouts");
  }

  void obey(const Command& command) override {
    source_.obey(command);
    if (const auto* mark = std::get_if<command::Mark>(&command)) {
      mark_ = *mark;
      if (!mark->urgent) source_.drain_for_mark();
    }
    if (const auto* commit = std::get_if<command::Committed>(&command)) {
      unpublished_.push_back({commit->checkpoint, saved_decided_});
      std::ranges::move(std::exchange(saved_ids_, {}), std::back_inserter(committed_ids_));
    }
  }

  void peer_replaced(WorkerId peer) override { source_.peer_replaced(peer); }
  bool settled() const override { return committed_ids_.empty() && unpublished_.empty() && spout_->settled(); }

 private:
  struct Commit {
    CheckpointId checkpoint;
    MessageNumber decided;
  };

  void take_over_from(SpoutTask& old) {
    context_ = std::move(old.context_);
    spout_ = std::move(old.spout_);
    context_->move_to(*this);
    context_->checkpoint_taken();
    active_ = old.active_;
    committed_ids_ = std::move(old.committed_ids_);
    source_.failed_ids() = old.source_.open_ids();
    for (Source::Outcome& uncommitted : old.saved_ids_) source_.failed_ids().push_back(std::move(uncommitted.id));
  }

  void work() override {
    source_.begin_step();
    if (mode() != Mode::starting) {
      tell_spout();
      take_messages();
      if (input_ended_ || mode() == Mode::draining)
        source_.end_when_drained(input_ended_ ? Ending::finished : Ending::stopped);
    }
    if (mark_ && !source_.is_draining_for_mark()) save(*std::exchange(mark_, std::nullopt));
    source_.end_step();
    const bool awaits_acks = plan.has_role(Role::replaying_spout) && !source_.decided_ids().empty();
    if (source_.changed() || awaits_acks) context_->request_checkpoint(awaits_acks);
  }

  void tell_spout() {
    if (const bool active = mode() == Mode::running && !source_.frozen() && !input_ended_; active != active_) {
      spout_->set_active(active_ = active);
    }
    for (const std::string& id : std::exchange(source_.failed_ids(), {})) spout_->fail(TupleView(id)[0]);
    for (const Source::Outcome& outcome : std::exchange(committed_ids_, {}))
      outcome.succeeded ? spout_->ack(TupleView(outcome.id)[0]) : spout_->fail(TupleView(outcome.id)[0]);

    for (; !unpublished_.empty() && is_published(unpublished_.front().checkpoint); unpublished_.pop_front())
      spout_->committed(unpublished_.front().checkpoint, unpublished_.front().decided);
    if (!unpublished_.empty()) wake_at(now() + 5ms);
  }

  bool is_published(CheckpointId checkpoint) const {
    return std::ranges::none_of(site.layout.tasks(), [&](const TaskPlan& task) {
      const CheckpointId oldest = *site.board[task.id].oldest_unpublished;
      return oldest != CheckpointId{} && oldest <= checkpoint;
    });
  }

  void take_messages() {
    const uint64_t paced = pacer_ ? pacer_->allowance(now()) : UINT64_MAX;
    allowance_ = active_ && !input_ended_ ? std::min(paced, left_to_take_) : 0;
    taken_ = 0;
    spout_->poll(*this);
    auto status = Spout::Status::more;
    while (status == Spout::Status::more && has_room()) status = spout_->next(*this);
    if (in_message_) throw Error("it returned between begin_message() and end_message()");

    if (pacer_) pacer_->spend(taken_);
    left_to_take_ -= std::min(left_to_take_, taken_);
    if (!input_ended_ && (status == Spout::Status::ended || left_to_take_ == 0)) {
      input_ended_ = true;
      source_.note_end_of_input();
      wake_at(now());
    }
    // A pause is not silence: no window may close on it.
    if (!active_) source_.verdicts().set_idle_partitions_active();

    Holdup holdup = source_.holdup();
    if (input_ended_ || !active_) {
      holdup = Holdup::none;
    } else if (status == Spout::Status::waiting) {
      holdup = Holdup::input;
    } else if (holdup == Holdup::none) {
      if (taken_ >= paced) holdup = Holdup::rate;
      wake_at(holdup == Holdup::rate ? pacer_->next_token() : now());
    }
    board.source.holdup.set(holdup);
  }

  void save(const command::Mark& mark) {
    const Instant began = site.environment.now();
    Snapshot snapshot{plan.id};
    SavedState state{.source = source_.mark(mark, snapshot)};
    state.component = spout_->save(mark.checkpoint);
    saved_decided_ = state.source.first;
    saved_ids_ = std::exchange(source_.decided_ids(), {});
    snapshot.saved.state = packed(state);
    context_->checkpoint_taken();
    site.environment.report(report::Saved{std::move(snapshot), site.environment.now() - began});
  }

  bool has_room() override { return taken_ < allowance_ && source_.has_room() && !should_yield(); }

  void emit_values(StreamId stream, std::span<const Value> values) override {
    source_.router().check(stream, values.size());
    if (in_message_) [[unlikely]]
      return emit_as({encode(scratch_, values), stream});
    source_.emit(stream, LooseTuple(values));
    ++taken_;
  }

  void emit_tuple(StreamId stream, TupleView tuple) override {
    source_.router().check(stream);
    if (in_message_) [[unlikely]]
      return emit_as({tuple, stream});
    source_.emit(stream, EncodedTuple(tuple));
    ++taken_;
  }

  void emit_as(const Emission& emission) override {
    source_.router().check(emission);
    const bool is_whole_message = !in_message_;
    if (is_whole_message) message_.clear();
    append_part(message_, emission);
    receivers_ = emission.receivers;
    if (is_whole_message) end_message();
  }

  void begin_message(Value id) override {
    message_.clear();
    receivers_ = nullptr;
    if (!id.is(Type::null)) append_id(message_, id);
    in_message_ = true;
  }

  void end_message() override {
    in_message_ = false;
    source_.emit_message(message_.view(), std::exchange(receivers_, nullptr));
    ++taken_;
  }

  void emit_untracked(const Emission& emission) override {
    source_.router().check(emission);
    source_.router().send(emission, {});
    ++taken_;
  }

  void reject(std::string_view record, std::string_view place, std::string_view error) override {
    source_.add_dead_letter({.kind = DeadLetter::Kind::unreadable,
                             .bolt = plan.name,
                             .error = std::string(error),
                             .record = masked_json(record),
                             .place = std::string(place)});
    ++taken_;
  }

  MessageNumber next_number() const override { return source_.next_number(); }
  void set_place(std::string_view prefix, uint64_t position) override {
    source_.verdicts().set_place(prefix, position);
  }
  void set_partition(uint32_t partition) override { source_.verdicts().set_partition(partition); }
  void set_flow(uint32_t partition, Flow flow) override { source_.verdicts().set_flow(partition, flow); }

  Source source_;
  std::optional<Pacer> pacer_;
  uint64_t left_to_take_ = UINT64_MAX;
  uint64_t allowance_ = 0;
  uint64_t taken_ = 0;
  bool active_ = true;
  bool input_ended_ = false;

  bool in_message_ = false;
  Buffer message_;
  std::vector<TaskId>* receivers_ = nullptr;
  TupleBuilder scratch_;

  std::optional<command::Mark> mark_;
  MessageNumber saved_decided_ = 0;
  std::vector<Source::Outcome> saved_ids_;
  std::vector<Source::Outcome> committed_ids_;
  std::deque<Commit> unpublished_;

  std::unique_ptr<ComponentContext> context_;
  std::unique_ptr<Spout> spout_;
};

}  // namespace

std::unique_ptr<Task> make_spout_task(const Site& site, const TaskPlan& plan, const command::Begin& begin,
                                      Task* predecessor) {
  return std::make_unique<SpoutTask>(site, plan, begin, Inheritance(plan, begin), static_cast<SpoutTask*>(predecessor));
}

}  // namespace stormlite
