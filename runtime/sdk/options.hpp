#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "runtime/sdk/types.hpp"
#include "runtime/tuple/value.hpp"

namespace stormlite {

enum class OptionKind {
  text,
  path,  // text, made absolute by the topology's rules
  integer,
  number,
  boolean,
  duration,  // text such as "30s"
  texts,     // a list of text; one text alone counts as a list of one
  object,
  any,
};

// Declared once. Validation, `stormlite components` and the JSON Schema all come from it.
struct OptionSpec {
  std::string name;
  OptionKind kind;
  std::string help;
  std::string default_json;  // empty: no default
  bool required = false;
  std::vector<std::string> choices;  // for text
  std::optional<double> minimum;     // for numbers, and for durations in seconds
  std::optional<double> maximum;
};

// A component's options: checked against their specs, with params put in and defaults filled in.
class Options {
 public:
  void set(std::string name, Value value);

  bool has(std::string_view name) const { return encoded_.contains(name); }
  // Each throws Error if the option is absent. Views live as long as this object.
  Value value(std::string_view name) const;
  std::string text(std::string_view name) const { return std::string(value(name).text()); }
  std::filesystem::path path(std::string_view name) const { return value(name).text(); }
  int64_t integer(std::string_view name) const { return value(name).integer(); }
  double number(std::string_view name) const { return value(name).number(); }
  bool boolean(std::string_view name) const { return value(name).boolean(); }
  Duration duration(std::string_view name) const { return parse_duration(value(name).text()); }
  // Empty if the option is absent.
  std::vector<std::string> texts(std::string_view name) const;

 private:
  std::map<std::string, std::string, std::less<>> encoded_;
};

}  // namespace stormlite
