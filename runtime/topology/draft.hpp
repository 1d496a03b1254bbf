// A topology on its way from the file to the plan. The loader's steps fill it in, and each goes on past a mistake as
// far as what it checks does not depend on that mistake.
#pragma once

#include "runtime/topology/option_reader.hpp"
#include "runtime/topology/topology.hpp"

namespace stormlite {

struct DraftInput {
  FilePlace place;
  CheckedObject keys;
  std::optional<size_t> from;  // a position among the drafts; none if it is unknown or closes a cycle

  FilePlace place_of(std::string_view key) const {
    return keys.member(key) != nullptr ? keys.member(key)->place : place;
  }
};

struct DraftComponent {
  const Node* node;
  Section section;
  std::optional<std::vector<OptionSpec>> specs;  // of its type's options, if they are known
  CheckedObject keys;
  std::vector<DraftInput> inputs;
  ComponentPlan plan{};       // its type is nullptr if unknown
  bool described = false;     // the plan's shape is known
  bool has_mistakes = false;  // according to its type

  // `the bolt "words"`
  std::string title() const;
  FilePlace place_of(std::string_view key) const {
    return keys.member(key) != nullptr ? keys.member(key)->place : node->key_place;
  }
};

using Drafts = std::vector<DraftComponent>;

// Reads one section's components, each by itself.
void read_components(const Node& members, Section section, Drafts& drafts, OptionReader& reader, Mistakes& mistakes);
// Finds what each input names, and puts each component after all that it reads from.
void put_in_order(Drafts& drafts, Mistakes& mistakes);
// Asks each type for its component's shape, and settles the groupings.
void describe_components(Drafts& drafts, const std::filesystem::path& topology_folder, Mistakes& mistakes);
// Fills in the plan's inputs, for a bolt whose input_streams are known.
void settle_groupings(DraftComponent& bolt, const Drafts& drafts, Mistakes& mistakes);
void check_direct_streams(const Drafts& drafts, Mistakes& mistakes);
// No sink may write to an input, to the topology file or to another sink's file.
void check_written_files(const Drafts& drafts, const std::filesystem::path& topology_file, Mistakes& mistakes);

// Why a topology or a component cannot have this name; empty if it can.
std::string objection_to_name(std::string_view name);

}  // namespace stormlite
