#include <algorithm>

#include <fmt/core.h>

#include "runtime/topology/declarations.hpp"
#include "runtime/topology/draft.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

constexpr size_t max_inputs = 256;

class ComponentReader {
 public:
  ComponentReader(DraftComponent& draft, OptionReader& reader, Mistakes& mistakes)
      : draft_(draft), node_(*draft.node), reader_(reader), mistakes_(mistakes) {}

  void read() {
    if (node_.broken) return;
    if (!node_.is(Type::object))
      return mistakes_.add(node_.place, fmt::format(R"({} must be an object like {{"type": ...}}, not {})",
                                                    draft_.title(), node_.shown()));
    std::vector<OptionSpec> specs = common_keys(draft_.section);
    draft_.plan.type = find_type();
    if (draft_.plan.type != nullptr) draft_.specs = option_specs(*draft_.plan.type);
    if (draft_.specs) specs.insert(specs.end(), draft_.specs->begin(), draft_.specs->end());
    draft_.keys = reader_.read(node_, draft_.specs ? specs : with_any_other_key(specs), draft_.title());
    draft_.plan.parallelism = draft_.keys.options.integer("parallelism");
    if (draft_.specs)
      for (const OptionSpec& spec : *draft_.specs)
        if (draft_.keys.options.has(spec.name))
          draft_.plan.options.set(spec.name, draft_.keys.options.value(spec.name));
    const Node* inputs = draft_.keys.member("inputs");
    if (draft_.section == Section::bolts && inputs != nullptr && !inputs->is(Type::null)) read_inputs(*inputs);
  }

 private:
  // For as long as the options are unknown, nothing can be said against any key.
  std::vector<OptionSpec> with_any_other_key(const std::vector<OptionSpec>& known) const {
    std::vector<OptionSpec> specs = known;
    for (const Node& member : node_.children)
      if (std::ranges::count(known, member.key, &OptionSpec::name) == 0) specs.push_back({member.key, OptionKind::any});
    return specs;
  }

  std::optional<std::vector<OptionSpec>> option_specs(const ComponentType& type) {
    const auto open = open_types().find(type.name);
    if (open == open_types().end()) return type.options;
    draft_.keys = reader_.read(node_, with_any_other_key(type.options), draft_.title());
    if (!draft_.keys.refused.empty()) return std::nullopt;
    std::string why;
    try {
      std::vector<OptionSpec> specs = open->second(draft_.section, draft_.keys.options);
      specs.insert(specs.begin(), type.options.begin(), type.options.end());
      return specs;
    } catch (const Error& error) {
      why = error.what();
    }
    mistakes_.add(draft_.place_of(type.options.front().name), fmt::format("{}: {}", draft_.title(), why));
    return std::nullopt;
  }

  const ComponentType* find_type() {
    const Node* name = node_.find("type");
    if (name == nullptr || name->broken || !name->is(Type::text)) return nullptr;
    if (const ComponentType* type = find_component_type(draft_.section, name->text)) return type;

    const Section other = draft_.section == Section::spouts ? Section::bolts : Section::spouts;
    std::vector<std::string> names;
    for (const ComponentType* type : component_types())
      if (type->section == draft_.section) names.push_back(type->name);
    const std::string fix = find_component_type(other, name->text) != nullptr
                                ? fmt::format("it is a {0}, so move this to \"{0}s\"", name_of(other))
                                : suggest(name->text, names, "types");
    mistakes_.add(name->place, fmt::format("there is no {} type {}; {}", name_of(draft_.section),
                                           (name->secret ? "named by " : "") + name->shown(), fix));
    return nullptr;
  }

  void read_inputs(const Node& inputs) {
    if (!inputs.is(Type::list)) return read_input(inputs);
    if (inputs.children.empty() || inputs.children.size() > max_inputs)
      return mistakes_.add(inputs.place, fmt::format("{} needs from 1 to {} inputs; list the components that it reads",
                                                     draft_.title(), max_inputs));
    for (const Node& input : inputs.children) read_input(input);
  }

  void read_input(const Node& given) {
    DraftInput& input = draft_.inputs.emplace_back(DraftInput{.place = given.place});
    if (given.broken) return;
    if (given.is(Type::object)) {
      input.keys = reader_.read(given, input_keys(), "an input of " + draft_.title());
    } else if (given.is(Type::text)) {
      input.keys.options.set("from", given.text);
      input.keys.options.set("stream", default_stream);
    } else {
      mistakes_.add(
          given.place,
          fmt::format(R"(an input is a component's name or an object like {{"from": ...}}, not {})", given.shown()));
    }
  }

  DraftComponent& draft_;
  const Node& node_;
  OptionReader& reader_;
  Mistakes& mistakes_;
};

}  // namespace

std::string DraftComponent::title() const { return fmt::format("the {} {}", name_of(section), preview(plan.name)); }

std::string objection_to_name(std::string_view name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (name.empty() || name.size() > max_name_length) return fmt::format("use 1 to {} characters", max_name_length);
  if (!std::ranges::all_of(name, is_allowed)) return R"(use only ASCII letters, digits, "_", "-" and ".")";
  if (name.starts_with('.') || name.starts_with('-') || name.starts_with("__")) return "start it with a letter";
  return "";
}

void read_components(const Node& members, Section section, Drafts& drafts, OptionReader& reader, Mistakes& mistakes) {
  for (const Node& node : members.children) {
    if (drafts.size() == max_tasks) {
      mistakes.add(node.key_place, fmt::format("there are more components than the limit of {} tasks", max_tasks));
      mistakes.throw_if_any();
    }
    std::string objection = objection_to_name(node.key);
    if (node.key == "acker") objection = "the ackers have that name, so choose another";
    if (std::ranges::any_of(drafts, [&](const DraftComponent& other) { return other.plan.name == node.key; }))
      objection = "a spout has that name, so choose another";
    if (!objection.empty())
      mistakes.add(node.key_place,
                   fmt::format("a {} cannot be called {}; {}", name_of(section), preview(node.key), objection));
    drafts.push_back({.node = &node, .section = section, .plan = {.name = node.key}});
    ComponentReader(drafts.back(), reader, mistakes).read();
  }
}

}  // namespace stormlite
