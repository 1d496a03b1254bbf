// The half of a spout's or a committing bolt's task that starts trees: it launches messages, hears the ackers, replays
// what fails, and decides each message.
#pragma once

#include "runtime/acking/isolation.hpp"
#include "runtime/task/core/router.hpp"
#include "runtime/task/core/updates.hpp"
#include "runtime/task/source/message.hpp"
#include "runtime/task/source/sampler.hpp"
#include "runtime/task/source/saved_state.hpp"

namespace stormlite {

class Source {
 public:
  // A message id whose fate its spout is yet to hear.
  struct Outcome {
    std::string id;
    bool succeeded;
  };

  Source(Task& task, const Inheritance& inheritance, const command::Begin& begin);

  // False if the frame is not one for sources.
  bool receive(const FrameHeader& header, Frame& frame);
  void obey(const Command& command);
  void peer_replaced(WorkerId peer) { router_.peer_replaced(peer); }

  // A step is begin_step(), emits, and end_step().
  void begin_step();
  void end_step();
  // Whether there is anything new for a checkpoint to hold.
  bool changed() const { return window_.end() != saved_end_ || window_.first() != saved_first_ || !letters_.empty(); }

  bool has_room() const {
    return window_.end() < admit_until_ && !router_.blocked() && window_.bytes() < window_budget;
  }
  Holdup holdup() const;

  template <class Tuple>
  void emit(StreamId stream, const Tuple& tuple) {
    const MessageNumber number = window_.end();
    const PartHeader header{stream, TaskId{}, static_cast<uint32_t>(tuple.size())};
    tuple.write(store(window_.add(sizeof header + tuple.size()), header));
    if (number >= fast_until_) [[unlikely]]
      return admit_slowly(number, nullptr);
    const Serial serial = window_.launch(number, task_.now());
    open(serial, router_.send(stream, tuple, root(serial)));
  }
  // A message in the form of message.hpp.
  void emit_message(std::string_view message, std::vector<TaskId>* receivers = nullptr);
  void add_dead_letter(DeadLetter letter);
  void note_retried(DeadLetterId id) { retried_.push_back(id); }
  void note_end_of_input() { isolation_.note_end_of_input(); }

  Router& router() { return router_; }
  VerdictStream& verdicts() { return verdicts_; }
  MessageNumber next_number() const { return window_.end(); }

  // Passes the end on once nothing is left to wait for.
  void end_when_drained(Ending ending);
  bool ended() const { return router_.ended(); }
  // After the last checkpoint nothing more may happen.
  bool frozen() const { return frozen_; }

  // A checkpoint holds the undecided messages. At full speed those are megabytes, and it costs less to take in nothing
  // new for the moment that they need to be decided.
  void drain_for_mark();
  bool is_draining_for_mark() const { return drain_until_.has_value(); }
  // Marks the decided prefix. Returns the rest, and adds the dead letters to the snapshot.
  SavedSource mark(const command::Mark& mark, Snapshot& snapshot);

  std::vector<Outcome>& decided_ids() { return decided_ids_; }
  // For a replaying spout: the ids that have just failed, and those with no outcome yet.
  std::vector<std::string>& failed_ids() { return failed_ids_; }
  std::vector<std::string> open_ids() const;

 private:
  static constexpr size_t window_budget = size_t{16} << 20;

  RootId root(Serial serial) const { return tracked_ ? root_of(task_.plan.id, serial) : RootId::untracked; }
  void open(Serial serial, Edges edges) {
    if (tracked_) opens_.add(root(serial), edges);
  }

  // source.cpp
  void restore(const SavedSource& saved);
  void hear_answers();
  void complete(SerialRun attempts);
  void release();
  void admit_slowly(MessageNumber number, std::vector<TaskId>* receivers);
  void trace_verdict(MessageNumber number, std::string_view verdict);
  void trace_decision(MessageNumber number, std::string_view outcome);
  void launch(MessageNumber number, std::vector<TaskId>* receivers = nullptr);
  void find_room(bool may_launch);
  void publish();

  // source_failures.cpp
  void on_failure(Serial serial, Failure failure);
  void note_hope();
  void on_replay(Suspicion suspicion);
  void report_failure(MessageNumber number, const Failure& failure, uint32_t attempt);
  void give_back(MessageNumber number);
  void queue(MessageNumber number);
  void bury(MessageNumber number);
  bool launch_retries();
  void launch_trial();
  bool gives_way_to_rival() const;
  MessageNumber next_suspected() const;

  Task& task_;
  SourceBoard& board_;
  const bool tracked_;
  const bool replays_itself_;
  const size_t max_pending_;
  Router router_;
  Window window_;
  VerdictStream verdicts_;
  Isolation isolation_;
  Suspicion suspicion_;
  Sampler sampler_{task_.plan};
  std::map<MessageNumber, RootId> traced_;  // with the newest attempt
  std::vector<TaskId> rivals_;              // the other sources that reach any task that this one does

  MessageNumber admit_until_ = 0;
  MessageNumber launch_until_ = 0;  // later messages queue
  MessageNumber fast_until_ = 0;    // the same, or 0 while messages are being picked for a trace
  MessageNumber counted_until_ = 0;
  Holdup limit_ = Holdup::none;
  std::optional<Instant> drain_until_;
  bool frozen_ = false;

  UpdateWriter opens_{task_, FrameKind::opens};
  Serial untracked_from_ = 0;

  std::vector<Frame> answers_;
  std::optional<Suspicion> replay_order_;
  std::vector<Retry> fed_;

  bool has_ids_ = false;
  std::vector<Outcome> decided_ids_;
  std::vector<std::string> failed_ids_;
  std::set<MessageNumber> given_back_;

  std::vector<DeadLetter> letters_;
  std::vector<DeadLetterId> retried_;
  MessageNumber saved_first_ = 0;
  MessageNumber saved_end_ = 0;
};

}  // namespace stormlite
