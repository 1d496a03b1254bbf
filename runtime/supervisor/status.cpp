#include "runtime/supervisor/status.hpp"

#include <numeric>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "runtime/coordination/diagnosis.hpp"

namespace stormlite {
namespace {

using Json = nlohmann::ordered_json;

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string_view state_of(const StatusSources& from) {
  constexpr std::array outcomes{"finished", "stopped", "failed"};
  constexpr std::array modes{"starting", "running", "paused", "draining"};
  const Coordinator& coordinator = from.coordinator;
  if (from.rebalancing && coordinator.error().empty()) return coordinator.is_paused() ? "paused" : "running";
  return coordinator.is_over() ? outcomes.at(number_of(*coordinator.outcome()))
                               : modes.at(number_of(coordinator.mode()));
}

Json latency_of(Histogram::Counts up_to) {
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  if (up_to.back() == 0) return nullptr;
  const auto percentile = [&](uint64_t percent) {
    return seconds(
        Histogram::middle(std::ranges::lower_bound(up_to, (up_to.back() * percent + 99) / 100) - up_to.begin()));
  };
  return {{"p50", percentile(50)}, {"p99", percentile(99)}};
}

Json inputs_of(const ComponentPlan& component) {
  Json inputs = Json::array();
  for (size_t input = 0; input < component.inputs.size(); ++input)
    inputs.push_back({{"from", component.input_streams[input].component},
                      {"stream", component.input_streams[input].name},
                      {"grouping", name_of(component.inputs[input].grouping)}});
  return inputs;
}

Json component_status(const StatusSources& from, const ComponentPlan& component) {
  const std::vector<TaskId> tasks = from.layout.tasks_of(component);
  const auto total = [&](auto TaskBoard::* counter) {
    uint64_t sum = 0;
    for (const TaskId task : tasks) sum += *(from.board[task].*counter);
    return sum;
  };
  Rates::OfTask rates;
  Histogram::Counts latency{};
  Json blocked_by;
  std::string last_error;
  std::string obstacle;
  std::map<std::string, int64_t> gauges;
  for (const TaskId task : tasks) {
    const TaskBoard& board = from.board[task];
    rates.executed += from.rates.of(task).executed;
    rates.emitted += from.rates.of(task).emitted;
    rates.busy = std::max(rates.busy, from.rates.of(task).busy);
    for (size_t bucket = 0; bucket < latency.size(); ++bucket) {
      latency[bucket] += board.latency.count(bucket);
      rates.latency[bucket] += from.rates.of(task).latency[bucket];
    }
    if (const TaskId blocker = from.rates.of(task).blocked_by; blocker != TaskId{})
      blocked_by = from.layout.task(blocker).name;
    if (last_error.empty()) last_error = *board.last_error;
    if (obstacle.empty()) obstacle = *board.obstacle;
    for (const Gauge& gauge : board.gauges)
      if (!(*gauge.name).empty()) gauges[*gauge.name] += *gauge.value;
  }
  return {{"name", component.name},
          {"type", component.type->name},
          {"role", component.is_spout() ? "spout" : (component.is_source() ? "committing" : "plain")},
          {"tasks", tasks.size()},
          {"executed", total(&TaskBoard::executed)},
          {"emitted", total(&TaskBoard::emitted)},
          {"failed", total(&TaskBoard::failed)},
          {"executed_rate", rates.executed},
          {"emitted_rate", rates.emitted},
          {"busy", rates.busy},
          {"queued_bytes", total(&TaskBoard::queued_bytes)},
          {"held", total(&TaskBoard::held)},
          {"latency", latency_of(latency)},
          {"recent_latency", latency_of(rates.latency)},
          {"blocked_by", blocked_by},
          {"inputs", inputs_of(component)},
          {"last_error", last_error},
          {"obstacle", obstacle},
          {"gauges", gauges}};
}

Json message_status(const StatusSources& from) {
  const auto total = [&](Cell<uint64_t> SourceBoard::* counter) {
    uint64_t sum = 0;
    for (const TaskPlan& task : from.layout.tasks())
      if (task.is_spout()) sum += *(from.board[task.id].source.*counter);
    return sum;
  };
  return {{"emitted", total(&SourceBoard::emitted)},   {"acked", total(&SourceBoard::acked)},
          {"failed", total(&SourceBoard::failed)},     {"timed_out", total(&SourceBoard::timed_out)},
          {"replayed", total(&SourceBoard::replayed)}, {"dead", total(&SourceBoard::dead)},
          {"pending", total(&SourceBoard::pending)}};
}

Json worker_status(const StatusSources& from, WorkerId worker) {
  const std::optional<pid_t> pid = from.pid_of(worker);
  std::vector<std::string> tasks;
  for (const TaskId task : from.layout.tasks_of(worker)) tasks.push_back(from.layout.task(task).name);
  return {{"pid", pid ? Json(*pid) : Json()}, {"tasks", tasks}, {"restarts", from.coordinator.restarts(worker)}};
}

Json checkpoint_status(const StatusSources& from) {
  const Rounds::Statistics& rounds = from.coordinator.rounds().statistics();
  if (from.layout.settings().ackers == 0 || rounds.committed_at == Instant{}) return nullptr;
  return {{"id", number_of(rounds.last)},
          {"age", seconds(from.now - rounds.committed_at)},
          {"duration", seconds(rounds.duration)},
          {"longest_pause", seconds(rounds.longest_pause)}};
}

}  // namespace

std::string status_json(const StatusSources& from) {
  const Topology& topology = from.layout.topology();
  const Coordinator& coordinator = from.coordinator;
  const Progress& progress = coordinator.progress();
  const Duration uptime = from.now - from.started;
  const auto recovery = progress.last_recovery();
  const Diagnosis diagnosis =
      (from.rebalancing ? diagnose_rebalance : diagnose)(from.layout, from.board, coordinator, from.rates, from.now);
  Json status{{"name", topology.name},
              {"state", state_of(from)},
              {"supervisor_pid", getpid()},
              {"file", topology.file.string()},
              {"started_at", seconds(std::chrono::system_clock::now().time_since_epoch() - uptime)},
              {"uptime", seconds(uptime)},
              {"finite", progress.finite()},
              {"epoch", number_of(coordinator.epoch())},
              {"rollbacks", std::max<uint64_t>(number_of(coordinator.epoch()), 1) - 1},
              {"dead_letters", from.dead_letters},
              {"first_ack_after", progress.first_ack_after() ? Json(seconds(*progress.first_ack_after())) : Json()},
              {"last_recovery",
               recovery ? Json{{"seconds", seconds(recovery->duration)}, {"rollback", recovery->rollback}} : Json()},
              {"checkpoint", checkpoint_status(from)},
              {"bottleneck", topology.redact(diagnosis.sentence)},
              {"bottleneck_components", diagnosis.culprits},
              {"workers", Json::array()},
              {"messages", message_status(from)},
              {"components", Json::array()}};
  if (!coordinator.error().empty()) status["error"] = topology.redact(coordinator.error());
  for (const WorkerId worker : from.layout.workers()) status["workers"].push_back(worker_status(from, worker));
  for (const ComponentPlan& component : topology.components)
    status["components"].push_back(component_status(from, component));
  return dump(status);
}

}  // namespace stormlite
