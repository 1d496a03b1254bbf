#include "runtime/storm/export/written_component.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include "runtime/storm/host/host.hpp"
#include "runtime/topology/declarations.hpp"
#include "runtime/topology/params.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::storm {
namespace {

std::string as_literal_before_reference(const std::string& text, bool is_last) {
  const size_t kept = is_last ? text.size() : text.find_last_not_of('$') + 1;
  std::string literal = as_literal(text.substr(0, kept));
  for (size_t dollar = kept; dollar < text.size(); ++dollar) literal += fmt::format("${{{}}}", dollar_param);
  return literal;
}

// `checked` is what the loader made of the node, if that has the node's form.
Json portable(const Node* node, Value checked) {
  if (node != nullptr && node->secret) return with_references(*node, as_literal_before_reference);
  size_t position = 0;
  const auto next_child = [&]() -> const Node* {
    return node != nullptr && position < node->children.size() ? &node->children[position++] : nullptr;
  };
  Json result = checked.is(Type::list) ? Json::array() : Json::object();
  if (checked.is(Type::list))
    for (const Value item : checked.items()) result.push_back(portable(next_child(), item));
  else if (checked.is(Type::object))
    for_each_member(checked, [&](std::string_view name, Value value) { result[name] = portable(next_child(), value); });
  else
    result = checked.is(Type::text) ? Json(as_literal(std::string(checked.text()))) : as_json(checked);
  return result;
}

bool is_in_a_secret(const Node& node, std::string_view name) {
  const auto has_it = [&](const Variable& variable) {
    return boost::contains(node.text.substr(variable.start, variable.size), name);
  };
  return std::ranges::any_of(node.variables, has_it) ||
         std::ranges::any_of(node.children, [&](const Node& child) { return is_in_a_secret(child, name); });
}

bool is_written_out(const Node& node, std::string_view name) {
  return node.key == name || (!node.secret && node.text == name) ||
         std::ranges::any_of(node.children, [&](const Node& child) { return is_written_out(child, name); });
}

}  // namespace

bool holds_secret(const Node& node) { return node.secret || std::ranges::any_of(node.children, holds_secret); }

std::string with_references(const Node& text, const std::function<std::string(std::string, bool)>& literal) {
  std::string result;
  size_t done = 0;
  for (const Variable& variable : text.variables) {
    result += literal(text.text.substr(done, variable.start - done), false) + "${env:" + variable.name + "}";
    done = variable.start + variable.size;
  }
  return result + literal(text.text.substr(done), true);
}

Json as_json(Value value) { return Json::parse(to_json(value)); }

void WrittenComponent::refuse(std::string_view key, std::string_view why) const {
  const Node* member = node.find(key);
  mistakes.add(member != nullptr ? member->place : node.key_place,
               fmt::format("the {} {} \"{}\" {}", plan.type->name, name_of(plan.type->section), plan.name, why));
}

void WrittenComponent::refuse_if_secret(std::string_view key) const {
  if (const Node* member = node.find(key); member != nullptr && holds_secret(*member))
    refuse(key, fmt::format(R"(takes "{}" from the environment, but Storm needs it in the file; use a param and --set)",
                            key));
}

void WrittenComponent::refuse_names_from_secrets() const {
  std::vector<std::string> names;
  for (const Stream& stream : plan.shape.streams) {
    if (stream.name != default_stream) names.push_back(stream.name);
    names.insert(names.end(), stream.fields.begin(), stream.fields.end());
  }
  std::erase_if(names, [&](const std::string& name) {
    const auto has_it = [&](const InputStream& input) { return std::ranges::count(input.fields, name) > 0; };
    return std::ranges::any_of(plan.input_streams, has_it) || is_written_out(node, name);
  });
  for (const Node& member : node.children) {
    // These are for the component's own code, and name no fields.
    if (member.key == "conf" || member.key == "env" || member.key == "config") continue;
    if (std::ranges::any_of(names, [&](const std::string& name) { return is_in_a_secret(member, name); }))
      refuse_if_secret(member.key);
  }
}

Json WrittenComponent::portable_options() const {
  const std::string folder = (topology.file.parent_path() / "").string();
  Json options = Json::object();
  for (const Node& member : node.children) {
    if (member.is(Type::null) || !plan.options.has(member.key)) continue;
    Value value = plan.options.value(member.key);
    const bool was_made_absolute = value.is(Type::text) && member.is(Type::text) && value.text() != member.text;
    if (was_made_absolute && value.text().starts_with(folder)) value = value.text().substr(folder.size());
    options[member.key] = portable(&member, value);
  }
  return options;
}

}  // namespace stormlite::storm
