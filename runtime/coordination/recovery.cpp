// The coordinator's dealings with workers: starting them, noticing trouble, and recovering from their deaths.
#include <fmt/core.h>

#include "runtime/coordination/coordinator.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// A link nearly always breaks because its other end has died, and that news takes a moment longer.
constexpr Duration link_patience = 500ms;
constexpr uint32_t most_repeats_of_a_defect = 3;

}  // namespace

void Coordinator::begin_epoch() {
  epoch_ = Epoch{number_of(epoch_) + 1};
  epoch_at_ = cluster_.now();
  phase_ = Phase::starting;
  ended_.clear();
  retries_fed_.clear();
  decided_at_round_.clear();
  last_commit_.reset();
  for (const TaskPlan& task : layout_.tasks()) board_[task.id].clear_for_new_epoch();
  strides_.begin_epoch();
  for (const WorkerId worker : layout_.workers()) spawn(worker);
}

command::Begin Coordinator::begin_for(WorkerId worker) {
  command::Begin begin{epoch_, phase_ != Phase::starting};
  std::map<std::string, std::vector<bool>> hosted;  // by component, for each of its tasks
  for (const TaskId id : layout_.tasks_of(worker)) {
    const TaskPlan& task = layout_.task(id);
    if (!task.is_source()) continue;
    begin.suspicions[id] = blame_.take_suspicion(id);
    begin.apply_suspicions[id] = blame_.apply_suspicion(id);
    hosted.try_emplace(task.component->name, task.component->parallelism).first->second[task.index] = true;
  }
  if (layout_.settings().ackers > 0)
    for (const auto& [component, tasks] : hosted) begin.saved[component] = cluster_.load(component, tasks);
  return begin;
}

void Coordinator::spawn(WorkerId id) {
  Worker& worker = at(id);
  const bool lives_on = worker.state == State::halted;
  const bool again = number_of(epoch_) > 1 || worker.start_at != Instant{};
  worker = {.state = worker.state, .restarts = worker.restarts + (again && !lives_on ? 1 : 0)};
  command::Begin begin = begin_for(id);
  board_[id].alive_at.set(cluster_.now());
  board_[id].running.set(TaskId{});
  lives_on ? cluster_.tell(id, begin) : cluster_.spawn(id, std::move(begin));
  worker.state = State::starting;
}

void Coordinator::on_ready(WorkerId id) {
  at(id).state = State::up;
  if (!watch_.traces.empty() || !watch_.tap_rates.empty()) cluster_.tell(id, watch_);
  if (phase_ == Phase::starting) return;
  event("restart", layout_.name_of(id), "its worker is up again");
  cluster_.tell(id, command::SetMode{mode()});
  for (const TaskId source : blame_.sources_of(id))
    cluster_.tell(layout_.task(source).worker, command::Replay{source, blame_.take_suspicion(source)});
}

void Coordinator::kill(WorkerId id, std::optional<report::Dying> why) {
  Worker& worker = at(id);
  if (worker.state == State::down || std::exchange(worker.killed, true)) return;
  if (!worker.last_words) worker.last_words = std::move(why);
  cluster_.kill(id);
}

void Coordinator::kill_worker(WorkerId id) {
  if (at(id).state == State::down || phase_ == Phase::exiting) throw Error("its worker is not running at the moment");
  kill(id, report::Dying{"killed by kill-worker", false, true});
}

void Coordinator::on_link_lost(WorkerId reporter, const report::LinkLost& lost) {
  if (lost.incarnation == *board_[lost.peer].incarnation && phase_ != Phase::rolling_back)
    broken_links_.push_back({reporter, lost.peer, lost.why, cluster_.now()});
}

// A link that breaks between living workers is mended by restarting one of them, a plain one if there is a choice.
void Coordinator::mend_broken_link(Instant now) {
  if (broken_links_.empty() || now < broken_links_.front().since + link_patience) return;
  const BrokenLink& link = broken_links_.front();
  const WorkerId victim =
      layout_.hosts_source(link.peer) && !layout_.hosts_source(link.reporter) ? link.reporter : link.peer;
  if (at(victim).killed) return;
  const std::string why = fmt::format("the link between {} and {} broke: {}", layout_.name_of(link.reporter),
                                      layout_.name_of(link.peer), link.why);
  event("link", layout_.name_of(victim), why);
  kill(victim, report::Dying{why, false, true});
}

void Coordinator::watch_workers(Instant now) {
  const Duration hang_timeout = layout_.settings().hang_timeout;
  for (const WorkerId id : layout_.workers()) {
    Worker& worker = at(id);
    if (worker.state == State::down) {
      if (phase_ == Phase::starting || phase_ == Phase::running)
        now >= worker.start_at ? spawn(id) : wake_at(worker.start_at);
    } else if (!worker.killed && now - std::max(*board_[id].alive_at, woke_at_) > hang_timeout) {
      const std::string why = fmt::format("no sign of life for {} (hang_timeout)", format_duration(hang_timeout));
      event("hang", layout_.name_of(id), why);
      kill(id, report::Dying{why, false, false});
    }
  }
}

void Coordinator::recover(WorkerId id, const Death& death) {
  Worker& worker = at(id);
  const bool had_started = std::exchange(worker.state, State::down) == State::up;
  board_[id].incarnation.add(1);
  board_.deaths.add(1);
  std::erase_if(broken_links_, [&](const BrokenLink& link) { return link.reporter == id || link.peer == id; });
  if (phase_ == Phase::exiting || (phase_ == Phase::rolling_back && !worker.last_words && worker.killed)) return;

  const Instant now = cluster_.now();
  const report::Dying words = worker.last_words.value_or(report::Dying{"its worker " + death.how});
  const TaskPlan* speaker = words.task == TaskId{} ? nullptr : &layout_.task(words.task);
  const std::string name = speaker != nullptr ? speaker->name : layout_.name_of(id);
  const bool by_sigkill = death.by_sigkill && !worker.last_words;
  last_death_ = name + ": " + words.why;
  event("death", name, words.why);
  if (words.fatal) throw Fatal(last_death_);
  // A tuple that was failed just before the end costs no attempt if the source forgets it in a rollback.
  const bool rollback = layout_.hosts_source(id);
  const bool blameless = words.blameless && (worker.killed || !rollback);
  // A spout has no tuple to fail, and means that this restart is routine. Only a loop of them is trouble.
  const bool routine = words.blameless && speaker != nullptr && speaker->is_spout();
  if (routine) progress_.forget_distant_deaths(now);
  if (!has_run_ && !by_sigkill && !blameless && (!routine || progress_.in_crash_loop())) throw Fatal(last_death_);
  if (layout_.settings().ackers == 0) throw Fatal(last_death_ + "; with \"ackers\": 0 nothing can be replayed");
  if (phase_ == Phase::rolling_back || (phase_ == Phase::closing && !rollback)) return;

  const bool by_record = !blameless && had_started && blame_.note_crash(id, words.why, by_sigkill, now);
  if (by_record && rollback && !by_sigkill) strides_.note_crash(blame_.sources_of(id), now);
  const bool explained = blameless || by_record || by_sigkill;
  const Duration pause =
      progress_.note_death(now, rollback, blameless, explained ? std::nullopt : std::optional(last_death_));
  if (words.defect && progress_.finite() && progress_.identical_crashes() >= most_repeats_of_a_defect)
    throw Fatal(last_death_);
  if (rollback) return roll_back(now + pause);
  worker.start_at = now + pause;
  for (const TaskId task : layout_.tasks_of(id)) ended_.erase(task);
  // Its peers may be asleep, and must look at the board to link to its successor.
  tell_all(command::SetMode{phase_ == Phase::starting ? Mode::starting : mode()});
}

void Coordinator::roll_back(Instant begin_at) {
  event("rollback", "", fmt::format("going back to checkpoint {}", number_of(rounds_.statistics().last)));
  phase_ = Phase::rolling_back;
  epoch_at_ = begin_at;
  rounds_.abandon();
  broken_links_.clear();
  for (const WorkerId id : layout_.workers()) {
    Worker& worker = at(id);
    if (worker.state == State::down || worker.killed) continue;
    if (!layout_.hosts(id, Role::replaying_spout)) {
      kill(id);
      continue;
    }
    worker.state = State::halting;
    cluster_.tell(id, command::Halt{});
  }
}

std::string Coordinator::trouble() const {
  const bool restarting = phase_ < Phase::closing && !all_in({State::up});
  return restarting || progress_.in_crash_loop() ? last_death_ : "";
}

}  // namespace stormlite
