#include "runtime/supervisor/deployment.hpp"

#include <sys/mman.h>

#include "runtime/supervisor/status.hpp"

namespace stormlite {
namespace {

// Fresh pages are zero, as a new Board is, and only those of the tasks that exist are ever touched.
Board* map_board() {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw Error(with_errno("cannot share memory with the workers"));
  return static_cast<Board*>(memory);
}

}  // namespace

void Deployment::Unmap::operator()(Board* board) const { munmap(board, sizeof(Board)); }

Deployment::Deployment(boost::asio::io_context& io, RunServices& run, Topology plan)
    : run_(run),
      board_(map_board()),
      topology(std::move(plan)),
      processes(io, layout, run.info, *board_, run.launch.lock_fd, *this) {}

void Deployment::continue_from(Deployment& earlier) {
  is_successor = true;
  coordinator.continue_from(earlier.coordinator);
  for (const TaskPlan& old_task : earlier.layout.tasks()) {
    if (old_task.component == nullptr) continue;
    const ComponentPlan& component = topology.components[old_task.component - earlier.topology.components.data()];
    TaskBoard& to = (*board_)[layout.tasks_of(component)[old_task.index % component.parallelism]];
    const TaskBoard& from = (*earlier.board_)[old_task.id];
    for (const auto count : {&TaskBoard::executed, &TaskBoard::emitted, &TaskBoard::failed})
      (to.*count).add(*(from.*count));
    for (const auto count : {&SourceBoard::emitted, &SourceBoard::acked, &SourceBoard::dead, &SourceBoard::failed,
                             &SourceBoard::timed_out, &SourceBoard::replayed})
      (to.source.*count).add(*(from.source.*count));
  }
  rates.restart(now());
}

std::string Deployment::status() {
  const bool rebalancing = successor || (is_successor && coordinator.mode() == Mode::starting);
  return status_json({layout, *board_, coordinator, rates, [this](WorkerId worker) { return processes.pid(worker); },
                      run_.started, now(), run_.dead_letters, rebalancing});
}

void Deployment::tell(WorkerId worker, const Command& command) {
  processes.tell(worker, command);
  board_->pulse.add(1);
}

void Deployment::commit(CheckpointId checkpoint, std::vector<Snapshot> snapshots) {
  run_.launch.store.commit(checkpoint, layout, snapshots);
  run_.outputs.renew();
  run_.dead_letters = run_.launch.store.dead_letter_count();
}

void Deployment::mark_finished() {
  run_.finished = layout.settings().ackers > 0;
  if (!run_.finished) run_.launch.store.mark_finished();
}

void Deployment::record(const report::Event& event) {
  // To its user, a rebalance is no stop and no start.
  if (successor ? event.kind == "draining" || event.kind == "stopped" : is_successor && event.kind == "started") return;
  run_.events.add(event.kind, event.task, topology.redact(event.text), topology.redact(event.record));
  run_.status_is_stale = true;
}

void Deployment::on_report(WorkerId worker, Report report) {
  if (!run_.viewers.take(report, layout, now())) coordinator.on_report(worker, std::move(report));
}

void Deployment::on_death(WorkerId worker, const Death& death) {
  if (layout.hosts_source(worker) && !coordinator.outcome()) run_.viewers.interrupt(layout, now());
  coordinator.on_death(worker, death);
}

void Deployment::on_output(WorkerId worker, std::string_view line) {
  std::string speaker = layout.name_of(worker);
  // A subprocess's lines come under the name of its task.
  if (const size_t end = line.find("] "); line.starts_with('[') && end != std::string_view::npos) {
    if (const TaskPlan* task = layout.find_task(line.substr(1, end - 1)); task != nullptr && task->worker == worker) {
      speaker = task->name;
      line.remove_prefix(end + 2);
    }
  }
  run_.logs.add("log", speaker, topology.redact(std::string(line)));
}

}  // namespace stormlite
