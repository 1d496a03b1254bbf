// A topology as the rest of the runtime sees it: checked, with every name resolved and every default filled in.
#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite {

inline constexpr size_t max_tasks = 256;  // ackers included
inline constexpr size_t max_ackers = 16;

enum class Grouping : uint8_t { shuffle, fields, all, global, direct, partial_key, local_or_shuffle, none };
std::string_view name_of(Grouping grouping);

struct InputPlan {
  size_t from;  // a position in Topology::components
  StreamId stream;
  Grouping grouping;
  std::vector<size_t> key_fields;  // for fields and partial_key; for a keyed bolt, in the order of Shape::keys
};

struct ComponentPlan {
  std::string name;
  const ComponentType* type;
  Options options;
  Shape shape;
  size_t parallelism = 1;
  std::vector<InputPlan> inputs;
  std::vector<InputStream> input_streams;  // one for each input

  bool is_spout() const { return shape.role == Role::spout || shape.role == Role::replaying_spout; }
  // Spouts and committing bolts: they start trees, and have a part in checkpoints.
  bool is_source() const { return shape.role != Role::plain_bolt; }
};

struct Settings {
  Duration message_timeout = std::chrono::seconds(30);
  std::optional<uint32_t> max_attempts = 5;  // none: unlimited
  Duration hang_timeout = std::chrono::seconds(60);
  Duration give_up_after = std::chrono::seconds(60);
  Duration checkpoint_interval = std::chrono::seconds(1);
  size_t ackers = 1;
  std::optional<size_t> max_pending;
  std::optional<size_t> workers;
};

struct Topology {
  std::string name;
  std::filesystem::path file;  // absolute
  Settings settings;
  std::vector<ComponentPlan> components;  // each after all that it reads from
  std::optional<uint64_t> limit;          // --limit: the messages of each spout, over all its tasks
  std::vector<std::string> secrets;       // the values that came from ${env:...}

  // The text with each secret replaced by "***".
  std::string redact(std::string text) const;
};

// Null if there is none of that name.
const ComponentPlan* find_component(const Topology& topology, const std::string& name);
// Throws Error, listing the components, if there is none of that name.
const ComponentPlan& component_named(const Topology& topology, const std::string& name);

}  // namespace stormlite
