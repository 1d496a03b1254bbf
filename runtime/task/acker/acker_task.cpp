#include "runtime/task/acker/acker_task.hpp"

#include <fmt/core.h>

#include "runtime/acking/ledger.hpp"
#include "runtime/task/core/updates.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

class AckerTask final : public Task {
 public:
  AckerTask(const Site& where, const TaskPlan& what, bool rejoining) : Task(where, what), ledgers_(max_tasks + 1) {
    // What was launched before a restart is lost with the old ledger, and the sources are about to replay it.
    for (const TaskId source : plan.sources)
      ledgers_[number_of(source)] = std::make_unique<Ledger>(rejoining ? *site.board[source].source.next_serial : 0);
  }

  void receive(const FrameHeader& header, Frame frame) override {
    Reader body(frame.body());
    tracer.begin_step();
    if (header.kind == FrameKind::opens || header.kind == FrameKind::acks) {
      for_each_update(frame.body(), [&](RootId first, uint64_t count, Edges edges) {
        if (!tracer.on()) return update(header, first, count, edges);
        for (uint64_t root = number_of(first); root < number_of(first) + count; ++root) {
          update(header, RootId{root}, 1, edges);
          trace(RootId{root}, edges, header.from);
        }
      });
    } else if (header.kind == FrameKind::fail) {
      const auto root = body.get<RootId>();
      ledger_of(source_of(root)).fail(serial_of(root), unpacked<Failure>(body.rest()));
    } else {
      throw_malformed("an acker got a frame that is not for ackers");
    }
  }

 private:
  Ledger& ledger_of(TaskId source) {
    if (number_of(source) >= ledgers_.size() || !ledgers_[number_of(source)]) throw_malformed("a root names no source");
    return *ledgers_[number_of(source)];
  }

  void update(const FrameHeader& header, RootId first, uint64_t count, Edges edges) {
    Ledger& ledger = ledger_of(source_of(first));
    const SerialRun attempts{serial_of(first), count};
    require_below(site.serial_bound(source_of(first)), attempts);
    header.kind == FrameKind::opens ? ledger.open(attempts, edges) : ledger.update(attempts, edges);
  }

  void trace(RootId root, Edges edges, TaskId from) {
    const Ledger& ledger = ledger_of(source_of(root));
    if (const Serial serial = serial_of(root); tracer.follows(root) && ledger.counted(serial))
      tracer.note({root, report::TraceStep::Kind::ledger, edges, number_of(ledger.value(serial)), from});
  }

  void work() override {
    const Duration timeout = settings().message_timeout;
    const Duration precision = timeout / 30;
    for (const TaskId source : plan.sources) {
      Ledger& ledger = ledger_of(source);
      ledger.forget_below(*site.board[source].source.abandoned_below);
      ledger.mark_time(now(), precision);
      if (ledger.oldest() <= now() - timeout)
        if (const std::optional<Failure> failure = blame_for_timeout(source))
          ledger.fail_opened_by(now() - timeout, *failure);
      if (ledger.oldest() != never) wake_at(std::max(ledger.oldest() + timeout, now() + precision));
      answer(source, ledger.verdicts());
    }
  }

  // A message's age alone says nothing: it may be queued for a bolt that is slow but working. A bolt that holds a tuple
  // too long says so itself. That leaves the acker to time messages out when a worker that they can reach has been
  // silent for the whole timeout, or when no task has had anything of theirs for that long.
  std::optional<Failure> blame_for_timeout(TaskId source) {
    const Instant long_ago = now() - settings().message_timeout;
    const std::string timeout = format_duration(settings().message_timeout);
    const std::vector<TaskId>& reach = site.layout.task(source).reach;
    const auto blame = [&](TaskId task, std::string error) {
      return Failure{Failure::Kind::timed_out, task, std::move(error), now(),
                     site.board[task].successes.last_other_than(*site.board[source].source.solo_root)};
    };
    bool occupied = false;
    for (const TaskId task : reach) {
      const WorkerBoard& worker = site.board[site.layout.task(task).worker];
      occupied |= *site.board[task].occupied_at > long_ago;
      if (*worker.alive_at <= long_ago)
        return blame(std::ranges::count(reach, *worker.running) > 0 ? *worker.running : task,
                     fmt::format("it has been stuck in one call, or stopped, for {}", timeout));
    }
    if (occupied) return std::nullopt;
    return blame(plan.id, fmt::format("no task has had a tuple of this message for {}", timeout));
  }

  void answer(TaskId source, Ledger::Verdicts& verdicts) {
    for (const auto& [serial, failure] : verdicts.failed) {
      Buffer frame = new_frame();
      frame.put(root_of(source, serial));
      frame.append(packed(failure));
      send(FrameKind::fail, source, std::move(frame));
    }
    if (!verdicts.complete.empty()) {
      Buffer frame = new_frame();
      for (const SerialRun run : verdicts.complete) {
        frame.put(run);
        board.executed.add(run.count);
      }
      send(FrameKind::complete, source, std::move(frame));
    }
    verdicts.failed.clear();
    verdicts.complete.clear();
  }

  std::vector<std::unique_ptr<Ledger>> ledgers_;  // by task id
};

}  // namespace

std::unique_ptr<Task> make_acker_task(const Site& site, const TaskPlan& plan, const command::Begin& begin) {
  return std::make_unique<AckerTask>(site, plan, begin.rejoining);
}

}  // namespace stormlite
