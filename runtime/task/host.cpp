#include "runtime/task/host.hpp"

#include "runtime/sdk/defect.hpp"
#include "runtime/task/acker/acker_task.hpp"
#include "runtime/task/bolt/acks.hpp"
#include "runtime/task/bolt/bolt_task.hpp"
#include "runtime/task/committing/committing_task.hpp"
#include "runtime/task/source/spout_task.hpp"

namespace stormlite {

Host::Host(const Layout& layout, const RunInfo& run, Board& board, Environment& environment, WorkerId id)
    : site_{layout, run, board, environment, *this}, id_(id), board_(board[id]) {}

Host::~Host() = default;

void Host::running(TaskId task) { board_.running.set(task); }

void Host::begin(const command::Begin& begin) {
  epoch_ = begin.epoch;
  deaths_seen_ = *site_.board.deaths;
  for (const WorkerId peer : site_.layout.peers_of(id_)) peers_[peer] = *site_.board[peer].incarnation;
  for (const auto& [peer, incarnation] : peers_) site_.environment.link(peer);

  for (const TaskId id : site_.layout.tasks_of(id_)) {
    const TaskPlan& plan = site_.layout.task(id);
    running(id);
    board_.alive_at.set(site_.environment.now());
    if (plan.component == nullptr)
      tasks_[id] = make_acker_task(site_, plan, begin);
    else if (plan.is_spout())
      tasks_[id] = make_spout_task(site_, plan, begin, survivors_[id].get());
    else if (plan.is_source())
      tasks_[id] = make_committing_task(site_, plan, begin);
    else
      tasks_[id] = make_bolt_task(site_, plan);
  }
  running(TaskId{});
  survivors_.clear();
  site_.environment.report(report::Ready{});
}

void Host::halt() {
  for (auto& [id, task] : tasks_)
    if (task->plan.has_role(Role::replaying_spout)) survivors_[id] = std::move(task);
  tasks_.clear();
  peers_.clear();
  mode_ = Mode::starting;
  settling_.reset();
  site_.environment.unlink_all();
  site_.environment.report(report::Halted{});
}

void Host::obey(const Command& command) {
  std::visit(
      Match{[&](const command::Begin& order) { begin(order); }, [&](const command::Halt&) { halt(); },
            [&](const command::SetMode& order) { mode_ = order.mode; }, [&](const command::Exit&) { exited_ = true; },
            [&](const auto&) {
              for (const auto& [id, task] : tasks_) task->obey(command);
            }},
      command);
  if (const auto* commit = std::get_if<command::Committed>(&command); commit != nullptr && commit->last)
    settling_ = commit->checkpoint;
}

void Host::receive(WorkerId from, Frame frame) {
  const FrameHeader header = frame.header();
  const auto found = tasks_.find(header.to);
  if (found == tasks_.end() || !std::ranges::binary_search(site_.layout.tasks_of(from), header.from))
    throw_malformed("a frame is addressed from or to a task that is not on its link");
  found->second->receive(header, std::move(frame));
}

void Host::deliver(Frame frame) {
  const WorkerId to = site_.layout.task(frame.header().to).worker;
  if (to != id_) return site_.environment.send(to, std::move(frame));
  delivered_locally_ = true;
  receive(id_, std::move(frame));
}

// The supervisor counts a death before it orders any replay. So checking here, after frames have been read and before
// they are worked on, means that no replayed tuple is ever written to a dead worker's link.
void Host::relink_replaced_peers() {
  if (const uint32_t deaths = *site_.board.deaths; std::exchange(deaths_seen_, deaths) == deaths) return;
  for (auto& [peer, incarnation] : peers_) {
    if (const uint32_t present = *site_.board[peer].incarnation; std::exchange(incarnation, present) == present)
      continue;
    site_.environment.link(peer);
    for (const auto& [id, task] : tasks_) task->peer_replaced(peer);
  }
}

Instant Host::turn() {
  Environment& environment = site_.environment;
  const Settings& settings = site_.layout.settings();
  relink_replaced_peers();
  delivered_locally_ = false;
  Instant now = environment.now();
  // Silence is taken for trouble, so an idle worker too shows itself now and then.
  Instant next = now + std::min(settings.message_timeout, settings.hang_timeout) / 4;
  for (const auto& [id, task] : tasks_) {
    board_.alive_at.set(now);
    running(id);
    next = std::min(next, task->step(now, mode_));
    environment.flush();
    const Instant began = std::exchange(now, environment.now());
    task->board.busy.add(now - began);
  }
  board_.alive_at.set(now);
  running(TaskId{});

  if (settling_ && std::ranges::all_of(tasks_, [](const auto& entry) { return entry.second->settled(); }))
    environment.report(report::Settled{*std::exchange(settling_, std::nullopt)});
  return delivered_locally_ ? now : next;
}

report::Dying Host::last_words() const {
  const TaskId task = *board_.running;
  try {
    return {.why = failure_from_exception().error, .task = task};
  } catch (const Fatal& fatal) {
    return {.why = fatal.what(), .fatal = true, .task = task};
  } catch (const Defect& defect) {
    return {.why = defect.what(), .defect = true, .task = task};
  } catch (const Restart& restart) {
    return {.why = restart.what(), .blameless = restart.blameless, .task = task};
  }
}

Greeting Host::greeting_for(WorkerId peer) const {
  return {epoch_, *board_.incarnation, peers_.at(peer), number_of(id_)};
}

bool Host::admits(const Greeting& greeting) {
  relink_replaced_peers();
  const auto peer = peers_.find(static_cast<WorkerId>(greeting.from));
  return greeting.epoch == epoch_ && peer != peers_.end() && peer->second == greeting.from_incarnation &&
         greeting.to_incarnation == *board_.incarnation;
}

void Host::link_lost(WorkerId peer, std::string why) {
  site_.environment.report(report::LinkLost{peer, peers_.at(peer), std::move(why)});
}

}  // namespace stormlite
