// The examples of topologies/, which are in the binary so that it needs no other file.
#pragma once

#include <map>
#include <string>

namespace stormlite {

// Everything that one example needs, rewritten to stand alone in a folder that has the example's name.
struct Example {
  std::map<std::string, std::string> files;  // by name; one is topology.json

  // The opening comment of its topology, which says what it does and how to run it.
  std::string introduction() const;
  std::string summary() const;
};

std::map<std::string, Example> examples();

}  // namespace stormlite
