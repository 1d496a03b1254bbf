#include "runtime/run/status.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "runtime/tuple/error.hpp"

namespace stormlite {
namespace {

using Json = nlohmann::ordered_json;

const Json& member(const Json& object, const char* name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

// What is absent or null is zero or empty.
template <class T>
T field(const Json& object, const char* name) {
  const Json& value = member(object, name);
  return value.is_null() ? T() : value.get<T>();
}
constexpr auto count_in = field<uint64_t>;
constexpr auto number_in = field<double>;
constexpr auto text_in = field<std::string>;

std::optional<Status::Latency> latency_in(const Json& object, const char* name) {
  const Json& latency = member(object, name);
  if (latency.is_null()) return std::nullopt;
  return Status::Latency{number_in(latency, "p50"), number_in(latency, "p99")};
}

Status::Component component_from(const Json& json) {
  return {
      .name = text_in(json, "name"),
      .type = text_in(json, "type"),
      .role = text_in(json, "role"),
      .tasks = count_in(json, "tasks"),
      .executed = count_in(json, "executed"),
      .emitted = count_in(json, "emitted"),
      .failed = count_in(json, "failed"),
      .queued_bytes = count_in(json, "queued_bytes"),
      .held = count_in(json, "held"),
      .executed_rate = number_in(json, "executed_rate"),
      .emitted_rate = number_in(json, "emitted_rate"),
      .busy = number_in(json, "busy"),
      .latency = latency_in(json, "latency"),
      .recent_latency = latency_in(json, "recent_latency"),
      .last_error = text_in(json, "last_error"),
      .obstacle = text_in(json, "obstacle"),
      .gauges = field<std::map<std::string, int64_t>>(json, "gauges"),
  };
}

Status status_from(const Json& json) {
  const Json& messages = member(json, "messages");
  Status status{
      .json = json.dump(),
      .name = text_in(json, "name"),
      .state = text_in(json, "state"),
      .error = text_in(json, "error"),
      .file = text_in(json, "file"),
      .bottleneck = text_in(json, "bottleneck"),
      .bottleneck_components = field<std::vector<std::string>>(json, "bottleneck_components"),
      .supervisor_pid = field<int>(json, "supervisor_pid"),
      .started_at = number_in(json, "started_at"),
      .uptime = number_in(json, "uptime"),
      .finite = field<bool>(json, "finite"),
      .rollbacks = count_in(json, "rollbacks"),
      .dead_letters = count_in(json, "dead_letters"),
      .messages = {count_in(messages, "emitted"), count_in(messages, "acked"), count_in(messages, "failed"),
                   count_in(messages, "timed_out"), count_in(messages, "replayed"), count_in(messages, "dead"),
                   count_in(messages, "pending")},
  };
  if (const Json& last = member(json, "checkpoint"); count_in(last, "id") > 0)
    status.checkpoint = {count_in(last, "id"), number_in(last, "age"), number_in(last, "duration")};
  if (const Json& last = member(json, "last_recovery"); !last.is_null())
    status.last_recovery = {number_in(last, "seconds"), field<bool>(last, "rollback")};
  for (const Json& worker : member(json, "workers")) {
    const int pid = field<int>(worker, "pid");
    status.workers.push_back({pid == 0 ? std::nullopt : std::optional(pid),
                              field<std::vector<std::string>>(worker, "tasks"), count_in(worker, "restarts")});
  }
  for (const Json& component : member(json, "components")) status.components.push_back(component_from(component));
  return status;
}

}  // namespace

Status Status::parse(std::string_view json) {
  try {
    return status_from(Json::parse(json));
  } catch (const Json::exception& error) {
    throw Error(std::string("cannot read the status: ") + error.what());
  }
}

std::string Status::blank(const std::string& name, std::string_view state, std::string_view error) {
  Json json = Json::parse(R"({"name": "", "state": "", "supervisor_pid": null, "dead_letters": 0, "checkpoint": null,
    "workers": [], "components": [],
    "messages": {"emitted": 0, "acked": 0, "failed": 0, "timed_out": 0, "replayed": 0, "dead": 0, "pending": 0}})");
  json["name"] = name;
  json["state"] = state;
  if (state == "starting") json["supervisor_pid"] = ::getpid();
  if (!error.empty()) json["error"] = error;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Status Status::as_interrupted() const {
  Json changed = Json::parse(json);
  changed["state"] = "interrupted";
  changed["bottleneck"] = "";
  for (Json& worker : changed["workers"]) worker["pid"] = nullptr;
  return status_from(changed);
}

Status Status::with_dead_letters(uint64_t count) const {
  Json changed = Json::parse(json);
  changed["dead_letters"] = count;
  return status_from(changed);
}

}  // namespace stormlite
