#pragma once

#include "runtime/storm/export/yaml.hpp"
#include "runtime/topology/document.hpp"
#include "runtime/topology/topology.hpp"

namespace stormlite::storm {

// Whether any part of it comes from the environment.
bool holds_secret(const Node& node);

// The text with ${env:NAME} back in place of each such value, and what lies between them passed through `literal`.
std::string with_references(const Node& text, const std::function<std::string(std::string, bool is_last)>& literal);

Json as_json(Value value);

// A component's plan beside what the file says of it, which knows what came from the environment.
struct WrittenComponent {
  const Topology& topology;
  const ComponentPlan& plan;
  const Node& node;
  Mistakes& mistakes;

  // `why` follows the component's title. It is placed at the key, if the file has that.
  void refuse(std::string_view key, std::string_view why) const;
  // For a value that has to be in the written file.
  void refuse_if_secret(std::string_view key) const;
  // Fields and streams are in the written file too, and options can give them their names.
  void refuse_names_from_secrets() const;

  // The options that the file gives, as a host is to read them on another machine: with the params put in, paths
  // relative to the topology's folder where they lie in it, and ${env:NAME} left for that machine to look up.
  Json portable_options() const;
};

}  // namespace stormlite::storm
