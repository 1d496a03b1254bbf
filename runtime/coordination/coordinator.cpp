// A run's phases and rounds. recovery.cpp deals with its workers' lives and deaths.
#include "runtime/coordination/coordinator.hpp"

#include <fmt/core.h>

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// The least time that a stop gives the last checkpoint.
constexpr Duration closing_patience = 10s;
constexpr Duration exit_patience = 5s;
constexpr Duration plain_exit_patience = 1s;
constexpr Duration witness_patience = 2s;

}  // namespace

Coordinator::Coordinator(const Layout& layout, Board& board, Cluster& cluster)
    : layout_(layout),
      board_(board),
      cluster_(cluster),
      workers_(layout.workers().size()),
      rounds_(layout, cluster),
      blame_(layout, board),
      progress_(layout, board, cluster.now()) {}

template <class Action>
void Coordinator::or_fail(Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    conclude(Outcome::failed, error.what());
  }
}

bool Coordinator::all_in(std::initializer_list<State> states) const {
  return std::ranges::all_of(workers_,
                             [&](const Worker& worker) { return std::ranges::count(states, worker.state) > 0; });
}

void Coordinator::tell_all(const Command& command) {
  for (const WorkerId worker : layout_.workers())
    if (at(worker).state == State::up) cluster_.tell(worker, command);
}

void Coordinator::event(std::string kind, std::string task, std::string text) {
  cluster_.record({std::move(kind), std::move(task), std::move(text)});
}

Mode Coordinator::mode() const {
  if (drain_until_ != never) return Mode::draining;
  if (paused_) return Mode::paused;
  return has_run_ ? Mode::running : Mode::starting;
}

void Coordinator::on_report(WorkerId id, Report report) {
  Worker& worker = at(id);
  const bool counts = !worker.killed && worker.state != State::halting && phase_ != Phase::exiting;
  const auto heed = Match{[&](report::Event& event) { cluster_.record(event); },
                          [&](report::Dying& words) { worker.last_words = std::move(words); },
                          [&](report::Halted&) { worker.state = State::halted; },
                          [&](auto& other) {
                            if (!counts) return;
                            Match{[&](report::Ready&) { on_ready(id); },
                                  [&](report::WantsCheckpoint& wish) { rounds_.want(wish.soon); },
                                  [&](report::Saved& saved) { on_saved(std::move(saved)); },
                                  [&](report::Ended& end) { ended_[end.task] = end.finished; },
                                  [&](report::Settled& settled) { worker.settled = settled.checkpoint; },
                                  [&](report::LinkLost& lost) { on_link_lost(id, lost); },
                                  [&](report::WantsStop& wish) {
                                    lost_its_reader_ = true;
                                    conclude(Outcome::stopped, wish.why);
                                  },
                                  [](auto& /*for the viewers*/) {}}(other);
                          }};
  or_fail([&] { std::visit(heed, report); });
}

void Coordinator::on_death(WorkerId worker, const Death& death) {
  or_fail([&] { recover(worker, death); });
  // Like any filter whose reader has gone, it has no rest to resume. But Ctrl-C ends the reader too, and is a stop,
  // whichever of the two is heard of first.
  if (is_over() && lost_its_reader_ && !asked_to_stop_ && progress_.finite())
    or_fail([&] { cluster_.mark_finished(); });
}

void Coordinator::stop(bool drain) {
  const Instant now = cluster_.now();
  asked_to_stop_ = true;
  if (phase_ == Phase::exiting) {
    // It waits no longer for a component that is slow to close.
    if (!drain) exit_by_ = std::min(exit_by_, now - layout_.settings().hang_timeout);
    return;
  }
  if (drain_until_ == never) event("draining", "", drain ? "waiting for what is in flight" : "stopping now");
  drain_until_ = std::min(drain_until_, drain ? now + layout_.settings().message_timeout : now);
  exit_by_ =
      std::min(exit_by_, drain_until_ + std::max(closing_patience, drain ? layout_.settings().message_timeout : 0s));
  if (phase_ == Phase::running) tell_all(command::SetMode{mode()});
}

void Coordinator::set_paused(bool paused) {
  if (std::exchange(paused_, paused) == paused) return;
  event(paused ? "paused" : "unpaused", "", paused ? "the spouts are held" : "the spouts go on");
  if (phase_ == Phase::running) tell_all(command::SetMode{mode()});
}

void Coordinator::watch(command::Watch watch) {
  watch_ = std::move(watch);
  board_.tracing.set(!watch_.traces.empty());
  tell_all(watch_);
}

void Coordinator::ask(const command::Query& query) {
  const WorkerId worker = layout_.task(query.task).worker;
  if (at(worker).state != State::up || phase_ == Phase::exiting) throw Error("its workers are restarting; ask again");
  cluster_.tell(worker, query);
}

void Coordinator::continue_from(const Coordinator& earlier) { paused_ = earlier.paused_; }

Instant Coordinator::poll() {
  const Instant now = cluster_.now();
  // If the whole machine was frozen, the workers' silence was not their fault.
  if (now - 1s > std::exchange(polled_at_, now)) woke_at_ = now;
  wake_at_ = never;
  if (now >= next_pulse_) board_.pulse.add(1);
  const Instant soonest_pulse = now + pulse_interval(now);
  next_pulse_ = now >= next_pulse_ ? soonest_pulse : std::min(next_pulse_, soonest_pulse);
  wake_at(next_pulse_);
  or_fail([&] { advance(now); });
  return wake_at_;
}

Duration Coordinator::pulse_interval(Instant now) const {
  const bool busy = std::ranges::any_of(layout_.tasks(), [&](const TaskPlan& task) {
    return now - *board_[task.id].occupied_at < 1s || *board_[task.id].source.pending > 0;
  });
  const Settings& settings = layout_.settings();
  return std::min<Duration>(busy ? 20ms : 250ms, std::min(settings.message_timeout, settings.hang_timeout) / 40);
}

void Coordinator::advance(Instant now) {
  if (phase_ == Phase::exiting) return await_exits(now);
  if (now >= exit_by_ || (now >= drain_until_ && phase_ < Phase::running))
    return conclude(Outcome::stopped, "stopped at the last checkpoint, without waiting for another");
  if (progress_.observe(now, phase_ >= Phase::running && all_in({State::up}))) wake_at(now + 1ms);
  if (const std::optional<std::string> reason = progress_.reason_to_give_up(now); reason && drain_until_ == never)
    return conclude(Outcome::failed, *reason);
  mend_broken_link(now);
  watch_workers(now);

  if (phase_ == Phase::rolling_back && all_in({State::down, State::halted}))
    now >= epoch_at_ ? begin_epoch() : wake_at(epoch_at_);
  if (phase_ == Phase::starting && all_in({State::up}) && !rounds_.under_way()) {
    // A first checkpoint records where the sinks begin, so that no later death can leave that in doubt.
    has_run_ ? go() : rounds_.begin(false);
  }
  if (phase_ == Phase::running) advance_rounds(now);
  if (phase_ == Phase::closing) close(now);
}

void Coordinator::go() {
  if (!std::exchange(has_run_, true)) event("started", "", fmt::format("{} workers are up", workers_.size()));
  phase_ = Phase::running;
  feed_retries();
  tell_all(command::SetMode{mode()});
}

void Coordinator::feed_retries() {
  retries_wanted_ = false;
  std::map<TaskId, std::vector<Retry>> by_task;
  for (const Retry& retry : cluster_.retries()) {
    if (!retries_fed_.insert(retry.id).second) continue;
    for (const TaskPlan& task : layout_.tasks()) {
      if (!task.is_source() || task.component->name != retry.letter.component) continue;
      if (retry.letter.kind == DeadLetter::Kind::tuple ||
          retry.letter.task_index % task.component->parallelism == task.index)
        by_task[task.id].push_back(retry);
    }
  }
  for (auto& [task, retries] : by_task)
    cluster_.tell(layout_.task(task).worker, command::Feed{task, std::move(retries)});
  if (!by_task.empty()) rounds_.want(true);
}

void Coordinator::advance_rounds(Instant now) {
  if (retries_wanted_) feed_retries();
  if (rounds_.under_way()) return;
  if (ended_.size() + layout_.ackers().size() == layout_.tasks().size() || now >= drain_until_) {
    phase_ = Phase::closing;
    return rounds_.begin(true);
  }
  wake_at(drain_until_);
  if (blame_.awaits_witness() && now < epoch_at_ + witness_patience) return;
  if (strides_.limit_any()) rounds_.want(true);
  if (now < rounds_.due()) return wake_at(rounds_.due());
  for (const TaskPlan& task : layout_.tasks()) decided_at_round_[task.id] = *board_[task.id].source.first_undecided;
  strides_.begin_round();
  rounds_.begin(false);
}

void Coordinator::on_saved(report::Saved saved) {
  const std::optional<command::Mark> mark = rounds_.add(std::move(saved));
  if (!mark) return;
  strides_.note_commit();
  for (const auto& [source, decided] : std::exchange(decided_at_round_, {})) blame_.forget_below(source, decided);
  for (const WorkerId worker : layout_.workers())
    if (layout_.hosts_source(worker)) cluster_.tell(worker, command::Committed{mark->checkpoint, mark->last});
  if (mark->last) last_commit_ = mark->checkpoint;
  if (!has_run_) go();
}

// After the last checkpoint, sinks publish it. What a database refuses then is a dead letter, and needs one more.
void Coordinator::close(Instant now) {
  if (rounds_.under_way()) return;
  const bool settled = std::ranges::all_of(layout_.workers(), [&](WorkerId worker) {
    return !layout_.hosts_source(worker) || at(worker).settled == last_commit_;
  });
  if (rounds_.wanted_soon()) return rounds_.begin(true);
  if (const auto outage = progress_.outage_of_all_output(now); outage && drain_until_ != never) {
    event("notice", "", "unpublished output is kept, and goes out on resuming; " + *outage);
    return conclude(Outcome::stopped, "submit it again to resume");
  }
  // A spout's word to its own system is a courtesy, which the next start makes up for.
  const bool sinks_settled =
      std::ranges::none_of(layout_.tasks(), [&](const TaskPlan& task) { return *board_[task.id].unsettled; });
  if (!settled && (!sinks_settled || now < rounds_.statistics().committed_at + layout_.settings().message_timeout))
    return;

  const size_t finished = std::ranges::count_if(ended_, [](const auto& entry) { return entry.second; });
  if (finished + layout_.ackers().size() < layout_.tasks().size())
    return conclude(Outcome::stopped, "submit it again to resume");
  cluster_.mark_finished();
  conclude(Outcome::finished, "the input has ended");
}

// A worker that waits for its component to close shows signs of life, and one that is stuck in a call does not.
void Coordinator::await_exits(Instant now) {
  for (const WorkerId worker : layout_.workers()) {
    const Instant alive_at = std::clamp(*board_[worker].alive_at, exit_by_, exit_by_ + layout_.settings().hang_timeout);
    if (now >= alive_at + (layout_.hosts_source(worker) ? exit_patience : plain_exit_patience)) kill(worker);
  }
}

void Coordinator::conclude(Outcome outcome, const std::string& why) {
  if (phase_ == Phase::exiting) return;
  phase_ = Phase::exiting;
  outcome_ = outcome;
  exit_by_ = cluster_.now();
  if (outcome == Outcome::failed) error_ = why;
  event(outcome == Outcome::failed ? "failed" : outcome == Outcome::stopped ? "stopped" : "finished", "", why);
  for (const WorkerId worker : layout_.workers()) {
    const bool listens = at(worker).state == State::up || at(worker).state == State::halted;
    if (listens && outcome != Outcome::failed)
      cluster_.tell(worker, command::Exit{});
    else
      kill(worker);
  }
}

}  // namespace stormlite
