// A verb is one file of verbs/ that declares its parameters, from which both parsing and help come. It ends with
//   const VerbRegistration registration({.name = "pause", ...});
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/tuple/error.hpp"

namespace stormlite {

enum class Exit : int {
  success = 0,
  failed = 1,
  wrong_usage = 2,  // or a wrong topology
  dead_letters = 3,
  stopped_early = 4,
  timed_out = 124,  // as timeout(1)
};

// Ends the command with Exit::wrong_usage, as InvalidTopology does. Any other exception is Exit::failed.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct Parameter {
  enum class Count { optional, required, repeated };

  std::string name;  // "NAME" for an operand, "--json" for an option
  std::string help;
  std::string value;  // what an option takes, "DURATION"; empty for a flag
  Count count = Count::optional;
  char letter = 0;  // an option's short form

  bool is_option() const { return name.starts_with("--"); }
};

// What the user gave, by Parameter::name.
struct Arguments {
  std::map<std::string, std::vector<std::string>> given;

  bool has(const std::string& name) const { return given.contains(name); }
  const std::string& text(const std::string& name) const { return given.at(name).front(); }
  std::vector<std::string> texts(const std::string& name) const {
    return has(name) ? given.at(name) : std::vector<std::string>();
  }
};

// Throws UsageError, in which `what` names the parameter.
int64_t positive_number(std::string_view what, std::string_view word);
int64_t whole_number(std::string_view what, std::string_view word);

struct Verb {
  enum class Group { start, look, control };  // the sections of the help

  std::string name;
  std::string alias;  // Storm's word for it
  Group group;
  std::string summary;
  std::string example;  // what follows "stormlite "
  std::vector<Parameter> parameters;
  Exit (*run)(const Arguments&);
};

struct VerbRegistration {
  explicit VerbRegistration(Verb verb);
};

// By group, then by name.
const std::vector<Verb>& verbs();

}  // namespace stormlite
