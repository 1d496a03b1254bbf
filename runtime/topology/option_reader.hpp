// Checks the members of an object against the specs of its keys.
#pragma once

#include <set>

#include "runtime/sdk/options.hpp"
#include "runtime/topology/document.hpp"

namespace stormlite {

struct CheckedObject {
  Options options;                                          // with the defaults
  std::map<std::string, const Node*, std::less<>> members;  // as given, under the names that were meant
  std::set<std::string, std::less<>> refused;               // wrong or missing, and reported

  const Node* member(std::string_view name) const {
    const auto found = members.find(name);
    return found == members.end() ? nullptr : found->second;
  }
};

class OptionReader {
 public:
  OptionReader(std::filesystem::path topology_folder, Mistakes& mistakes)
      : folder_(std::move(topology_folder)), mistakes_(mistakes) {}

  // `owner` is like `the bolt "words"`. A null member counts as absent.
  CheckedObject read(const Node& object, const std::vector<OptionSpec>& specs, const std::string& owner);
  // The value as the spec's kind, or nothing once the mistake is reported.
  std::optional<Node> convert(const Node& given, const OptionSpec& spec, std::string_view alternative = "");

 private:
  void match_keys(const Node& object, const std::vector<OptionSpec>& specs, const std::string& owner,
                  CheckedObject& checked);
  bool fit(Node& value, const OptionSpec& spec) const;
  std::filesystem::path absolute_path(const Node& path) const;

  std::filesystem::path folder_;
  Mistakes& mistakes_;
};

}  // namespace stormlite
