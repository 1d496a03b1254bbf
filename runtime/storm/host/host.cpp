#include "runtime/storm/host/host.hpp"

#include <algorithm>

#include "runtime/storm/host/hosts.hpp"
#include "runtime/storm/host/kafka_adapters.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite::storm {

std::string objection_to_hosting(const ComponentPlan& component) {
  const ComponentType& type = *component.type;
  switch (component.shape.role) {
    case Role::plain_bolt:
    case Role::replaying_spout: return "";
    case Role::committing_bolt:
      return std::string(component.shape.streams.empty() ? "writes its output at checkpoints"
                                                         : "keeps its state in checkpoints") +
             R"(, which Storm does not take; put a "kafka" sink in its place, and run it in a stormlite topology that )"
             "reads that topic";
    case Role::spout: break;
  }
  // These can begin again and lose nothing.
  if (type.name == "sequence" || type.name == "python") return "";
  if (type.name == "plugin")
    return "has a position that needs checkpoints, which Storm does not take; give it Role::replaying_spout, and let "
           "it keep its own position in ack() and fail()";
  const bool has_journal = std::ranges::count(type.options, "journal_bytes", &OptionSpec::name) > 0;
  return std::string(has_journal ? "keeps its input in a journal on one machine's disk"
                                 : "has a position that needs checkpoints, which Storm does not take") +
         R"(; run it in a stormlite topology with a "kafka" sink, and put a "kafka" spout in its place)";
}

void host() {
  register_kafka_adapters();
  Parent parent;
  const Assignment assignment = read_handshake(parent.handshake());
  set_secrets(assignment.topology.secrets);
  try {
    HostContext context(assignment, parent);
    assignment.component().is_spout() ? host_spout(context) : host_bolt(context);
  } catch (const std::exception& error) {
    throw Error(assignment.topology.redact(error.what()));
  }
}

}  // namespace stormlite::storm
