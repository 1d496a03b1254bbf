#include "runtime/topology/params.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// Params may use params, so a small file could otherwise grow without bound.
constexpr size_t max_expansion_bytes = 16 * max_topology_bytes;

class Substitution {
 public:
  explicit Substitution(Mistakes& mistakes) : mistakes_(mistakes) {}

  void declare(Node& params, const std::map<std::string, std::string>& given) {
    for (const Node& param : params.children) names_.push_back(param.key);
    for (Node& param : params.children) {
      if (const auto found = given.find(param.key); found != given.end())
        override_with(param, found->second);
      else
        expand(param, 2);
      params_[param.key] = &param;
    }
  }

  void expand(Node& node, size_t depth) {
    if (node.is(Type::text) && node.text.find("${") != std::string::npos) return expand_text(node, depth);
    for (Node& child : node.children) expand(child, depth + 1);
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  // A param whose default is not text reads --set as JSON.
  static void override_with(Node& param, const std::string& text) {
    Node value{.type = Type::text, .place = param.place, .text = text, .starts_outside = true};
    if (!param.is(Type::text)) value = parse_fragment(text, value).value_or(value);
    if (value.children.empty() && !value.is(Type::null)) value.spelling = text;
    replace(param, std::move(value));
  }

  static void replace(Node& node, Node value) {
    value.key = std::move(node.key);
    value.key_place = node.key_place;
    node = std::move(value);
  }

  static std::optional<std::string> spelling_of(const Node& node) {
    if (node.spelling) return node.spelling;
    if (node.is(Type::text)) return node.text;
    if (node.number.is(Type::null)) return std::nullopt;
    return to_json(node.number);
  }

  void expand_text(Node& node, size_t depth) {
    Node result{.type = Type::text, .place = node.place, .written = node.text};
    for (std::string_view rest = node.text; !rest.empty();) {
      if (!rest.starts_with("${")) {
        const bool escaped = rest.starts_with("$${");
        result.text += escaped ? "${" : rest.substr(0, 1);
        rest.remove_prefix(escaped ? 3 : 1);
        continue;
      }
      const size_t end = rest.find('}');
      if (end == std::string_view::npos) {
        refuse(result, R"("${" is never closed; add "}", or write "$${" for the characters themselves)");
        break;
      }
      const std::string name(rest.substr(2, end - 2));
      rest.remove_prefix(end + 1);
      std::optional<Node> value = look_up(name, result, depth);
      if (!value) continue;
      if (end + 1 == node.text.size()) {
        result = std::move(*value);
        break;
      }
      append(result, *value, name);
    }
    result.written = node.text;
    result.spelling = spelling_of(result);
    replace(node, std::move(result));
  }

  void append(Node& to, const Node& value, const std::string& name) {
    const std::optional<std::string> text = spelling_of(value);
    if (!text && value.is(Type::null))
      return refuse(to, fmt::format("the param \"{0}\" has no value; give it one with --set {0}=VALUE", name));
    if (!text)
      return refuse(
          to, fmt::format("the param \"{0}\" is {1}, so it cannot be part of a text; write \"${{{0}}}\" alone", name,
                          describe(value.type)));
    if (to.text.empty()) to.starts_outside = value.starts_outside && !text->empty();
    to.secret |= value.secret;
    for (const Variable& variable : value.variables)
      to.variables.push_back({variable.name, to.text.size() + variable.start, variable.size});
    to.text += *text;
  }

  std::optional<Node> look_up(const std::string& name, Node& user, size_t depth) {
    std::optional<Node> value = name.starts_with("env:") ? from_environment(name, user) : from_params(name, user);
    if (value) move_in(*value, user.place, depth);
    return value;
  }

  std::optional<Node> from_environment(const std::string& name, Node& user) {
    const std::string variable = name.substr(name.find(':') + 1);
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr) {
      refuse(user, fmt::format("the environment variable {} is not set; export it first", preview(variable)));
      return std::nullopt;
    }
    mistakes_.hide(value);
    Node result{.type = Type::text, .text = value, .starts_outside = true, .secret = true};
    result.variables.push_back({variable, 0, result.text.size()});
    return result;
  }

  std::optional<Node> from_params(const std::string& name, Node& user) {
    const auto found = params_.find(name);
    if (found != params_.end() && !found->second->broken) return *found->second;
    if (found != params_.end())
      user.broken = true;
    else if (std::ranges::count(names_, name) > 0)
      refuse(user, fmt::format("a param can use only those above it; move {} up", preview(name)));
    else if (closest(name, names_) != nullptr)
      refuse(user, fmt::format("there is no param {}; {}", preview(name), suggest(name, names_, "params")));
    else
      refuse(user, fmt::format(R"(there is no param {}; add it to "params", or write ${{env:NAME}} for the )"
                               R"(environment, or $${{ for the characters themselves)",
                               preview(name)));
    return std::nullopt;
  }

  // Gives a copied value the place where it is used, and counts it against the limits.
  void move_in(Node& value, FilePlace place, size_t depth) {
    value.place = value.key_place = place;
    expanded_bytes_ += sizeof value + value.text.size() + value.key.size() + value.written.size();
    for (const Variable& variable : value.variables) expanded_bytes_ += sizeof variable + variable.name.size();
    if (expanded_bytes_ > max_expansion_bytes || (depth >= max_nesting && !value.children.empty())) {
      mistakes_.add(place, fmt::format("with its params put in, the topology passes the limit of {} MiB or {} levels",
                                       max_expansion_bytes >> 20, max_nesting));
      mistakes_.throw_if_any();
    }
    for (Node& child : value.children) move_in(child, place, depth + 1);
  }

  void refuse(Node& node, std::string message) {
    node.broken = true;
    mistakes_.add(node.place, std::move(message));
  }

  Mistakes& mistakes_;
  std::vector<std::string> names_;
  std::map<std::string, const Node*> params_;  // those that are ready for use
  size_t expanded_bytes_ = 0;
};

}  // namespace

std::string as_literal(const std::string& text) { return boost::replace_all_copy(text, "${", "$${"); }

void put_in_params(Node& document, const std::map<std::string, std::string>& given, Mistakes& mistakes) {
  Substitution substitution(mistakes);
  const auto params = std::ranges::find(document.children, "params", &Node::key);
  const bool has_params = params != document.children.end() && params->is(Type::object);
  if (has_params) substitution.declare(*params, given);
  for (const auto& [name, value] : given)
    if (!has_params || params->find(name) == nullptr)
      mistakes.add(has_params ? params->key_place : document.place,
                   fmt::format("--set names the unknown param {}; {}", preview(name),
                               suggest(name, substitution.names(), "params")));
  for (Node& member : document.children)
    if (member.key != "params") substitution.expand(member, 1);
}

}  // namespace stormlite
