#pragma once

#include "runtime/topology/topology.hpp"

namespace stormlite {

struct Node;
class Mistakes;

// What the command line adds to the file.
struct Overrides {
  std::map<std::string, std::string> params;  // --set
  std::optional<std::string> name;            // --name
  // The command's own look at a valid topology, beside its document. What it finds is reported like any mistake.
  std::function<void(const Topology&, const Node& document, Mistakes&)> examine;
};

// Its text lists every mistake, each as "FILE:LINE:COLUMN: what is wrong; the likely fix".
class InvalidTopology : public Error {
 public:
  using Error::Error;
};

Topology load_topology(const std::filesystem::path& file, const Overrides& overrides = {});

// The same for text that stands for the content of `file`.
Topology parse_topology(std::string_view text, const std::filesystem::path& file, const Overrides& overrides = {});

}  // namespace stormlite
