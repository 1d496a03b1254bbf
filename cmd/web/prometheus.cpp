#include "cmd/web/prometheus.hpp"

#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "runtime/run/client.hpp"

namespace stormlite::web {
namespace {

using Json = nlohmann::json;

// A counter, if its name ends in _total, or else a gauge.
struct Metric {
  std::string_view name;
  const char* pointer;  // into the status, a component or a worker
  std::string_view help;
  bool outlasts_run = name.ends_with("_total");  // most gauges would only go stale
};

constexpr Metric topology_metrics[] = {
    {"start_time_seconds", "/started_at", "When the supervisor started, in Unix time.", true},
    {"messages_emitted_total", "/messages/emitted", "Messages that the spouts have emitted."},
    {"messages_acked_total", "/messages/acked", "Messages whose tuple tree was completed."},
    {"messages_failed_total", "/messages/failed", "Attempts that a bolt failed."},
    {"messages_timed_out_total", "/messages/timed_out", "Attempts that timed out."},
    {"messages_replayed_total", "/messages/replayed", "Messages sent again."},
    {"messages_dead_total", "/messages/dead", "Messages given up on."},
    {"messages_pending", "/messages/pending", "Messages in flight."},
    {"dead_letters", "/dead_letters", "Dead letters in the store.", true},
    {"rollbacks_total", "/rollbacks", "Returns to a checkpoint."},
    {"checkpoints_total", "/checkpoint/id", "Checkpoints committed."},
    {"checkpoint_age_seconds", "/checkpoint/age", "Time since the last checkpoint."},
    {"checkpoint_duration_seconds", "/checkpoint/duration", "How long the last checkpoint took."},
    {"recovery_duration_seconds", "/last_recovery/seconds", "From the last death until all in flight was decided."},
};
constexpr Metric component_metrics[] = {
    {"component_tasks", "/tasks", "Its parallelism."},
    {"component_executed_total", "/executed", "Tuples that it has executed."},
    {"component_emitted_total", "/emitted", "Tuples that it has emitted."},
    {"component_failed_total", "/failed", "Tuples that it has failed."},
    {"component_busy_ratio", "/busy", "The share of the time that its busiest task has lately spent working."},
    {"component_queued_bytes", "/queued_bytes", "Input waiting for it."},
    {"component_held_tuples", "/held", "Tuples that it keeps to ack later."},
    {"component_latency_p50_seconds", "/recent_latency/p50", "Its median latency, lately."},
    {"component_latency_p99_seconds", "/recent_latency/p99", "The 99th percentile of its latency, lately."},
};
constexpr Metric worker_metrics[] = {{"worker_restarts_total", "/restarts", "Times that it was started again."}};

constexpr std::string_view states[] = {"starting", "running", "paused",      "draining",
                                       "finished", "stopped", "interrupted", "failed"};

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char letter : value) {
    if (letter == '"' || letter == '\\' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text + '"';
}

// The format wants the samples of one metric together, whichever topology they are from.
class Exposition {
 public:
  void add_topology(const Status& status) {
    const Json json = Json::parse(status.json);
    const std::string labels = label("topology", status.name);
    const bool is_up = status.is_live() && !status.stale;
    add("up", "1 while its supervisor runs and answers.", labels, int{is_up});
    for (const std::string_view state : states)
      add("state", "1 for its present state.", labels + ',' + label("state", state), int{state == status.state});
    add_all(topology_metrics, json, labels, is_up);
    for (const Json& component : json.value("components", Json::array())) add_component(component, labels, is_up);
    for (const Json& worker : json.value("workers", Json::array())) add_worker(worker, labels, is_up);
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, lines] : families_) all += lines;
    return all;
  }

 private:
  void add_component(const Json& component, std::string labels, bool is_up) {
    labels += ',' + label("component", component.value("name", ""));
    add_all(component_metrics, component, labels, is_up);
    if (!is_up) return;
    add("component_blocked", "1 while back-pressure holds it up.", labels,
        int{component.value("blocked_by", Json()).is_string()});
    for (const auto& [name, value] : component.at("gauges").items())
      add("component_reading", "A figure that it reports itself, such as a source's lag.",
          labels + ',' + label("name", name), value);
  }

  void add_worker(const Json& worker, std::string labels, bool is_up) {
    const auto tasks = worker.at("tasks").get<std::vector<std::string>>();
    labels += ',' + label("tasks", fmt::to_string(fmt::join(tasks, " ")));
    add_all(worker_metrics, worker, labels, is_up);
    add("worker_up", "1 while its process runs.", labels, int{is_up && worker.at("pid").is_number()});
  }

  void add_all(std::span<const Metric> metrics, const Json& object, const std::string& labels, bool is_up) {
    for (const Metric& metric : metrics)
      if (const Json::json_pointer pointer(metric.pointer); object.contains(pointer) && (is_up || metric.outlasts_run))
        add(metric.name, metric.help, labels, object.at(pointer));
  }

  void add(std::string_view name, std::string_view help, const std::string& labels, const Json& value) {
    if (!value.is_number()) return;
    std::string& lines = families_[name];
    if (lines.empty())
      lines = fmt::format("# HELP stormlite_{0} {1}\n# TYPE stormlite_{0} {2}\n", name, help,
                          name.ends_with("_total") ? "counter" : "gauge");
    lines += fmt::format("stormlite_{}{{{}}} {}\n", name, labels, value.dump());
  }

  std::map<std::string_view, std::string> families_;
};

}  // namespace

Response metrics_of(const std::vector<std::string>& names) {
  Exposition exposition;
  for (const std::string& name : names) exposition.add_topology(read_status(RunFolder(name)));
  return {.body = exposition.text(), .type = "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace stormlite::web
