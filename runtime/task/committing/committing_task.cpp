#include "runtime/task/committing/committing_task.hpp"

#include "runtime/task/committing/stager.hpp"
#include "runtime/tuple/pack.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite {
namespace {

class CommittingTask final : public Task {
 public:
  CommittingTask(const Site& where, const TaskPlan& what, const command::Begin& begin, Inheritance inheritance)
      : Task(where, what), source_(*this, inheritance, begin), applier_(*this, source_, inheritance, begin) {
    publish_backlog();
  }

  void receive(const FrameHeader& header, Frame frame) override {
    if (source_.receive(header, frame)) return;
    if (header.kind == FrameKind::verdicts) return stager_.receive_verdicts(header.from, std::move(frame));
    if (header.kind > FrameKind::end) throw_malformed("a committing bolt got a frame that is for ackers");
    inbox_.push(header, std::move(frame));
  }

  void obey(const Command& command) override {
    source_.obey(command);
    if (const auto* query = std::get_if<command::Query>(&command); query != nullptr && query->task == plan.id)
      queries_.push_back(*query);
    if (const auto* commit = std::get_if<command::Committed>(&command)) committed_ = commit->checkpoint;
    if (const auto* feed = std::get_if<command::Feed>(&command); feed != nullptr && feed->task == plan.id)
      std::ranges::copy_if(feed->retries, std::back_inserter(fed_),
                           [](const Retry& retry) { return retry.letter.kind == DeadLetter::Kind::tuple; });
  }

  void peer_replaced(WorkerId peer) override {
    inbox_.peer_replaced(peer);
    source_.peer_replaced(peer);
  }

  bool settled() const override { return !unconfirmed_ && applier_.bolt_as_it_is().settled(); }

 private:
  void work() override {
    if (!inbox_.empty()) board.occupied_at.set(now());
    source_.begin_step();
    if (unconfirmed_ && *unconfirmed_ <= committed_) confirm();
    const bool live = mode() != Mode::starting && !source_.frozen();
    if (live) take_retries();
    // No more is coming, so a sink whose server is down may spool what is in flight, and the stop need not wait.
    if (mode() == Mode::draining && *board.unsettled && !(*board.obstacle).empty())
      applier_.output().set_accepting(true);

    bool caught_up = stager_.apply_decided();
    if (const std::optional<command::Mark> mark = stager_.aligned_marker()) save(*mark);
    // Staging only when there is nothing to apply makes a slow bolt slow its senders. But a trial may be waiting for
    // the very messages that are queued here.
    const bool may_stage = (caught_up && applier_.accepting()) || source_.holdup() == Holdup::isolation;
    for (; may_stage && !source_.frozen() && !inbox_.empty() && !should_yield(); inbox_.pop())
      stager_.stage(inbox_.front());
    stager_.flush();
    caught_up = caught_up && !stager_.has_untracked();

    for (const command::Query& query : std::exchange(queries_, {})) answer(query);
    if (live && !source_.frozen()) run_timers_and_end();
    if (mode() != Mode::starting) applier_.bolt().poll(applier_.output());
    if (stager_.all_quiet() && !source_.ended()) source_.verdicts().set_flow(0, Flow::idle);
    source_.end_step();
    if (source_.changed()) applier_.context().request_checkpoint(false);
    publish_backlog();
    board.source.holdup.set(source_.holdup());

    const bool can_go_on = applier_.accepting() && (caught_up ? !inbox_.empty() : source_.has_room());
    if ((can_go_on && !source_.frozen()) || should_yield()) wake_at(now());
  }

  void take_retries() {
    for (const Retry& retry : std::exchange(fed_, {}))
      if (!source_.ended() && applier_.apply_again(retry.letter)) source_.note_retried(retry.id);
  }

  void run_timers_and_end() {
    if (source_.ended()) return;
    if (applier_.context().tick_is_due()) applier_.bolt().tick(applier_.output());
    if (!inbox_.ending() || !stager_.ending()) return;
    if (std::max(*inbox_.ending(), *stager_.ending()) == Ending::stopped)
      return source_.end_when_drained(Ending::stopped);
    stager_.report_ends();
    if (!applier_.finish()) return;
    source_.note_end_of_input();
    source_.end_when_drained(Ending::finished);
  }

  void answer(const command::Query& query) {
    const TupleView key(query.key);
    TupleBuilder members;
    const std::optional<bool> shown = applier_.bolt().show_state(key, members);
    report::State state{query.viewer, plan.id};
    if (shown ? *shown : applier_.context().tables().show(key, members))
      state.json = masked_json(Value::of_object(members.view()));
    site.environment.report(std::move(state));
  }

  void confirm() { applier_.bolt().committed(*std::exchange(unconfirmed_, std::nullopt)); }

  void save(const command::Mark& mark) {
    // A marker can overtake the supervisor's word on the round before, but it implies it.
    if (unconfirmed_) confirm();
    const Instant began = site.environment.now();
    applier_.context().checkpoint_taken();
    Snapshot snapshot{plan.id};
    SavedState state{applier_.bolt().save(mark.checkpoint), {}, *board.executed, applier_.finished()};
    state.source = source_.mark(mark, snapshot);
    if (settings().ackers > 0) applier_.context().tables().save(mark.checkpoint, snapshot);
    snapshot.saved.state = packed(state);
    unconfirmed_ = mark.checkpoint;
    publish_backlog();
    site.environment.report(report::Saved{std::move(snapshot), site.environment.now() - began});
    stager_.resume();
    wake_at(now());
  }

  void publish_backlog() {
    const CommittingBolt& bolt = applier_.bolt_as_it_is();
    board.oldest_unpublished.set(bolt.oldest_unpublished().value_or(CheckpointId{}));
    board.unsettled.set(!bolt.settled());
    if (const TaskId awaited = bolt.awaited(); awaited != *board.awaited) board.awaited.set(awaited);
  }

  Inbox inbox_{*this};
  Source source_;
  Applier applier_;
  Stager stager_{*this, applier_};
  std::vector<Retry> fed_;
  std::vector<command::Query> queries_;
  std::optional<CheckpointId> unconfirmed_;
  CheckpointId committed_{};
};

}  // namespace

std::unique_ptr<Task> make_committing_task(const Site& site, const TaskPlan& plan, const command::Begin& begin) {
  return std::make_unique<CommittingTask>(site, plan, begin, Inheritance(plan, begin));
}

}  // namespace stormlite
