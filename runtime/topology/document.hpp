// A topology file as a tree of JSON values that remember where they stood.
#pragma once

#include "runtime/topology/mistakes.hpp"
#include "runtime/tuple/builder.hpp"

namespace stormlite {

inline constexpr size_t max_topology_bytes = size_t{1} << 20;

// Where in a text the value of ${env:NAME} lies.
struct Variable {
  std::string name;
  size_t start;
  size_t size;
};

struct Node {
  Type type = Type::null;
  FilePlace place{};
  Value number;  // or a boolean
  std::string text;
  std::vector<Node> children;  // a list's items, or an object's members
  std::string key;             // of a member
  FilePlace key_place{};

  // The rest is filled in as params are put in.
  std::string written;                  // the text as the file has it, if it holds a ${...}
  std::optional<std::string> spelling;  // the value as text, if it may be read as another type
  bool starts_outside = false;          // it begins with a value from --set or the environment
  bool secret = false;                  // some of it is from the environment
  std::vector<Variable> variables;      // those parts of its text
  bool broken = false;                  // a mistake in it has been reported

  bool is(Type other) const { return type == other; }
  const Node* find(std::string_view member) const;
  void encode(TupleBuilder& to) const;
  // The value, for a message.
  std::string shown() const;
};

// Allows comments. Adds mistakes such as duplicate keys, and throws InvalidTopology at one that it cannot read past.
Node parse_document(std::string_view text, Mistakes& mistakes);

// Reads text from outside the file as JSON, if it is that. The result has the place of `like`, and is as secret.
std::optional<Node> parse_fragment(std::string_view text, const Node& like);

}  // namespace stormlite
