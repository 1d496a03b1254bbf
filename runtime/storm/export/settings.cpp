#include "runtime/storm/export/settings.hpp"

#include <fmt/core.h>

#include "runtime/storm/host/host.hpp"

namespace stormlite::storm {
namespace {

// Storm sends a heartbeat every second or two, so with less it would take an idle subprocess for a hung one.
constexpr Duration shortest_subprocess_timeout = std::chrono::seconds(5);

int64_t whole_seconds(Duration time) {
  return std::min<int64_t>(std::chrono::ceil<std::chrono::seconds>(time).count(), INT32_MAX / 1000);
}

// Storm's timeout also runs while a tuple waits in a queue, and by default nothing bounds those. So a spout gets no
// more than a bolt with a `rate` can work off in half that time.
size_t pending_that_will_not_time_out(const Topology& topology) {
  size_t spout_tasks = 0;
  for (const ComponentPlan& component : topology.components)
    if (component.is_spout()) spout_tasks += component.parallelism;
  double pending = usual_max_pending;
  for (const ComponentPlan& component : topology.components)
    if (!component.is_spout() && component.type->name == "python" && component.options.has("rate"))
      pending = std::min(pending, component.options.number("rate") * whole_seconds(topology.settings.message_timeout) /
                                      2 / spout_tasks);
  return static_cast<size_t>(std::max(pending, 1.0));
}

}  // namespace

Json storm_config(const Topology& topology, const Node& document, Mistakes& mistakes) {
  if (topology.name.find('.') != std::string::npos) {
    const Node* name = document.find("name");
    mistakes.add((name != nullptr ? *name : document).place,
                 R"(Storm allows no "." in a topology's name; choose another with --name)");
  }
  if (const Node* written = document.find("settings"))
    for (const Node& setting : written->children)
      if (holds_secret(setting))
        mistakes.add(setting.place, fmt::format("\"{}\" comes from the environment, but Storm needs it in the file; "
                                                "use a param and --set",
                                                setting.key));

  const Settings& settings = topology.settings;
  Json config{{format_key, format_version},
              {"topology.acker.executors", settings.ackers},
              {"topology.max.spout.pending", settings.max_pending.value_or(pending_that_will_not_time_out(topology))},
              {"topology.message.timeout.secs", whole_seconds(settings.message_timeout)},
              {"topology.subprocess.timeout.secs",
               whole_seconds(std::max(settings.hang_timeout, shortest_subprocess_timeout))}};
  if (settings.workers) config["topology.workers"] = *settings.workers;
  // What Storm makes of a subprocess's lists, objects and long doubles. Unless told, it cannot send them between
  // workers.
  config["topology.kryo.register"] = {"org.apache.storm.shade.net.minidev.json.JSONArray",
                                      "org.apache.storm.shade.net.minidev.json.JSONObject", "java.math.BigDecimal"};
  return config;
}

}  // namespace stormlite::storm
