// A topology as a Flux file for Apache Storm.
#pragma once

#include "runtime/topology/load.hpp"

namespace stormlite::storm {

struct ExportOptions {
  std::string binary;  // how Storm's workers run stormlite
  std::optional<std::string> dead_letter_topic;
};

struct Export {
  struct Outcome {
    std::string component;
    std::string becomes;
  };

  std::string yaml;
  std::vector<Outcome> outcomes;
  std::vector<std::string> notes;  // what the user has to do or know
};

// For Overrides::examine. What would not be right on Storm is added to the mistakes.
Export export_to_flux(const Topology& topology, const Node& document, Mistakes& mistakes, const ExportOptions& options);

}  // namespace stormlite::storm
