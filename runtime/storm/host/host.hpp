// Runs one component as the child of Apache Storm's ShellBolt or ShellSpout. Storm routes, tracks and restarts; the
// component sees the SDK's usual interface.
#pragma once

#include "runtime/topology/topology.hpp"

namespace stormlite::storm {

// Keys of Storm's configuration. The first holds the component as JSON text, as a topology file has it.
inline constexpr std::string_view definition_key = "stormlite.component";
inline constexpr std::string_view format_key = "stormlite.format";
inline constexpr int64_t format_version = 1;
// Messages in flight for each spout task, without the setting "max_pending".
inline constexpr size_t usual_max_pending = 1000;

// A bolt that declares this stream emits its dead letters there, with the fields of kafka_record_fields.
inline constexpr std::string_view dead_letter_stream = "stormlite_dead_letters";
// In a definition, "$" before "${env:...}" is written as this, since "$${" means something else.
inline constexpr std::string_view dollar_param = "dollar";

// Why it would not be right on Storm, and what to do instead; empty if it can be hosted.
std::string objection_to_hosting(const ComponentPlan& component);

// Speaks multilang on stdin and stdout until stdin ends. Throws Error if the component cannot start or go on.
void host();

}  // namespace stormlite::storm
