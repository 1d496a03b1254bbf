#include "runtime/topology/schema.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/topology/declarations.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// Schemas, as JSON text, for the keys that their specs do not describe in full.
using Refinements = std::map<std::string, std::string>;

std::string value_schema(const OptionSpec& spec) {
  std::vector<std::string> choices(spec.choices.size());
  std::ranges::transform(spec.choices, choices.begin(), to_json);
  if (!choices.empty()) return fmt::format(R"({{"enum":[{}]}})", fmt::join(choices, ","));
  const std::string bounds = (spec.minimum ? fmt::format(R"(,"minimum":{})", *spec.minimum) : "") +
                             (spec.maximum ? fmt::format(R"(,"maximum":{})", *spec.maximum) : "");
  switch (spec.kind) {
    case OptionKind::text:
    case OptionKind::path: return R"({"type":"string"})";
    case OptionKind::integer: return R"({"type":"integer")" + bounds + "}";
    case OptionKind::number: return R"({"type":"number")" + bounds + "}";
    case OptionKind::boolean: return R"({"type":"boolean"})";
    case OptionKind::duration: return R"({"type":"string","pattern":"^([0-9.]+(us|ms|s|m|h|d))+$"})";
    case OptionKind::texts: return R"({"type":["string","array"],"items":{"type":"string"}})";
    case OptionKind::object: return R"({"type":"object"})";
    case OptionKind::any: break;
  }
  return "{}";
}

std::string object_schema(const std::vector<OptionSpec>& specs, const Refinements& refinements, bool open = false) {
  std::vector<std::string> properties, required;
  for (const OptionSpec& spec : specs) {
    const auto refined = refinements.find(spec.name);
    properties.push_back(fmt::format(R"({}:{{"description":{}{},"anyOf":[{},{{"$ref":"#/definitions/param"}}{}]}})",
                                     to_json(spec.name), to_json(spec.help),
                                     spec.default_json.empty() ? "" : R"(,"default":)" + spec.default_json,
                                     refined == refinements.end() ? value_schema(spec) : refined->second,
                                     spec.required ? "" : R"(,{"type":"null"})"));
    if (spec.required) required.push_back(to_json(spec.name));
  }
  return fmt::format(R"({{"type":"object","properties":{{{}}},"required":[{}],"additionalProperties":{}}})",
                     fmt::join(properties, ","), fmt::join(required, ","), open);
}

std::string section_schema(Section section) {
  const Refinements inputs{
      {"inputs",
       R"({"anyOf":[{"$ref":"#/definitions/input"},{"type":"array","minItems":1,"items":{"$ref":"#/definitions/input"}}]})"}};
  OptionSpec type_key = common_keys(section).front();
  std::vector<std::string> cases;
  for (const ComponentType* type : component_types()) {
    if (type->section != section) continue;
    type_key.choices.push_back(type->name);
    std::vector<OptionSpec> specs = common_keys(section);
    specs.insert(specs.end(), type->options.begin(), type->options.end());
    cases.push_back(fmt::format(R"({{"if":{{"properties":{{"type":{{"const":{}}}}},"required":["type"]}},"then":{}}})",
                                to_json(type->name), object_schema(specs, inputs, open_types().contains(type->name))));
  }
  cases.push_back(object_schema({type_key}, {}, true));
  return fmt::format(R"({{"type":"object","minProperties":{},"additionalProperties":)"
                     R"({{"if":{{"$ref":"#/definitions/param"}},"else":{{"allOf":[{}]}}}}}})",
                     section == Section::spouts ? 1 : 0, fmt::join(cases, ","));
}

}  // namespace

std::string topology_schema() {
  const Refinements attempts{{"max_attempts", R"({"anyOf":[{"type":"integer","minimum":1},{"const":"unlimited"}]})"}};
  const Refinements sections{{"spouts", section_schema(Section::spouts)},
                             {"bolts", section_schema(Section::bolts)},
                             {"settings", object_schema(setting_keys(), attempts)}};
  return fmt::format(R"({{"$schema":"http://json-schema.org/draft-07/schema#","title":"stormlite topology",)"
                     R"("definitions":{{"param":{{"type":"string","pattern":"[$][{{]"}},)"
                     R"("input":{{"anyOf":[{{"type":"string"}},{}]}}}},"allOf":[{}]}})",
                     object_schema(input_keys(), {}), object_schema(topology_keys(), sections));
}

}  // namespace stormlite
