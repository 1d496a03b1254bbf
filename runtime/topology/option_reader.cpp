#include "runtime/topology/option_reader.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "runtime/topology/declarations.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

bool holds_mistake(const Node& node) { return node.broken || std::ranges::any_of(node.children, holds_mistake); }

bool within(double number, const OptionSpec& spec) {
  return number >= spec.minimum.value_or(number) && number <= spec.maximum.value_or(number);
}

// A value from a param, --set or the environment may stand for text, whatever it looks like.
bool make_text(Node& value) {
  if (value.spelling) {
    value.type = Type::text;
    value.text = *value.spelling;
  }
  return value.is(Type::text);
}

// And text from there may stand for anything else.
void read_as_json(Node& value) {
  if (value.spelling && value.is(Type::text)) value = parse_fragment(value.text, value).value_or(value);
}

bool make_integer(Node& value) {
  constexpr double largest_exact = 0x1p53;
  if (value.is(Type::real) && std::abs(value.number.real()) <= largest_exact &&
      std::trunc(value.number.real()) == value.number.real()) {
    value.type = Type::integer;
    value.number = static_cast<int64_t>(value.number.real());
  }
  return value.is(Type::integer);
}

bool make_texts(Node& value) {
  if (value.text.starts_with('[')) read_as_json(value);
  if (!value.is(Type::list)) value = Node{.type = Type::list, .children = {value}};
  return std::ranges::all_of(value.children, make_text);
}

bool is_duration(const std::string& text, const OptionSpec& spec) {
  try {
    return within(std::chrono::duration<double>(parse_duration(text)).count(), spec);
  } catch (const Error&) {
    return false;
  }
}

std::string likely_fix(const Node& given, const OptionSpec& spec) {
  if (spec.kind == OptionKind::duration)
    return R"(; write a number and a unit (us, ms, s, m, h, d), like "30s", for up to 50 years)";
  if (given.secret) return "";
  if (const std::string* choice = closest(given.text, spec.choices))
    return fmt::format("; did you mean \"{}\"?", *choice);
  const bool wants_scalar =
      spec.kind == OptionKind::integer || spec.kind == OptionKind::number || spec.kind == OptionKind::boolean;
  if (wants_scalar && given.is(Type::text) && !given.spelling && parse_fragment(given.text, given))
    return "; remove the quotes";
  const bool wants_text = spec.kind == OptionKind::text || spec.kind == OptionKind::path;
  if (wants_text && spec.choices.empty() && !given.number.is(Type::null)) return "; put it in double quotes";
  return spec.kind == OptionKind::texts ? "; put each item in double quotes" : "";
}

}  // namespace

CheckedObject OptionReader::read(const Node& object, const std::vector<OptionSpec>& specs, const std::string& owner) {
  CheckedObject checked;
  match_keys(object, specs, owner, checked);
  for (const OptionSpec& spec : specs) {
    const Node* given = checked.member(spec.name);
    std::optional<Node> value;
    if (given != nullptr && !given->is(Type::null)) {
      value = convert(*given, spec);
      if (!value) checked.refused.insert(spec.name);
    } else if (spec.required) {
      checked.refused.insert(spec.name);
      if (given != nullptr && !given->written.empty())
        mistakes_.add(given->place, fmt::format("\"{}\" needs a value, and {} has none; give it one with --set",
                                                spec.name, given->written));
      else
        mistakes_.add(object.key.empty() ? object.place : object.key_place,
                      fmt::format("{} needs \"{}\": {}", owner, spec.name, spec.help));
    }
    if (!value && !spec.default_json.empty()) {
      value = parse_fragment(spec.default_json, {});
      if (!value || !fit(*value, spec)) {
        mistakes_.add(object.place,
                      fmt::format("the type of {} declares the default {} for \"{}\", which is not JSON for {}", owner,
                                  spec.default_json, spec.name, describe(spec)));
        checked.refused.insert(spec.name);
        continue;
      }
    }
    if (!value) continue;
    TupleBuilder encoded;
    value->encode(encoded);
    checked.options.set(spec.name, encoded.view()[0]);
  }
  return checked;
}

// A misspelt key is read as the one that was meant, so that it causes no further mistakes and hides none.
void OptionReader::match_keys(const Node& object, const std::vector<OptionSpec>& specs, const std::string& owner,
                              CheckedObject& checked) {
  std::vector<std::string> names;
  names.reserve(specs.size());
  for (const OptionSpec& spec : specs) names.push_back(spec.name);
  const std::set<std::string_view> known(names.begin(), names.end());
  for (const Node& member : object.children) {
    if (known.contains(member.key)) {
      checked.members[member.key] = &member;
      continue;
    }
    mistakes_.add(member.key_place, fmt::format("{} has the unknown key {}; {}", owner, preview(member.key),
                                                suggest(member.key, names, "keys")));
    if (const std::string* meant = closest(member.key, names)) checked.members.emplace(*meant, &member);
  }
}

std::optional<Node> OptionReader::convert(const Node& given, const OptionSpec& spec, std::string_view alternative) {
  if (given.broken) return std::nullopt;
  Node value = given;
  if (fit(value, spec)) return holds_mistake(given) ? std::nullopt : std::optional(std::move(value));
  const std::string found = spec.kind == OptionKind::texts && given.is(Type::list) ? "" : ", not " + given.shown();
  mistakes_.add(given.place, fmt::format("\"{}\" must be {}{}{}{}", spec.name, describe(spec), found,
                                         likely_fix(given, spec), alternative));
  return std::nullopt;
}

bool OptionReader::fit(Node& value, const OptionSpec& spec) const {
  switch (spec.kind) {
    case OptionKind::text:
      return make_text(value) && (spec.choices.empty() || std::ranges::count(spec.choices, value.text) > 0);
    case OptionKind::path:
      if (!make_text(value) || value.text.empty() || value.text.find('\0') != std::string::npos) return false;
      value.text = absolute_path(value);
      return true;
    case OptionKind::integer: read_as_json(value); return make_integer(value) && within(value.number.number(), spec);
    case OptionKind::number:
      read_as_json(value);
      return (value.is(Type::integer) || value.is(Type::real)) && within(value.number.number(), spec);
    case OptionKind::boolean: read_as_json(value); return value.is(Type::boolean);
    case OptionKind::duration: return make_text(value) && is_duration(value.text, spec);
    case OptionKind::texts: return make_texts(value);
    case OptionKind::object: read_as_json(value); return value.is(Type::object);
    case OptionKind::any: return true;
  }
  return false;
}

// Only leading dots are resolved: after a symbolic link, ".." does not mean what it seems to.
std::filesystem::path OptionReader::absolute_path(const Node& path) const {
  if (const char* home = std::getenv("HOME"); home != nullptr && path.text.starts_with("~/"))
    return home + path.text.substr(1);
  std::filesystem::path base = path.starts_outside ? std::filesystem::current_path() : folder_;
  std::string_view rest = path.text;
  while (rest.starts_with("./") || rest.starts_with("../")) {
    if (rest.starts_with("../")) base = base.parent_path();
    rest.remove_prefix(std::min(rest.find_first_not_of('/', rest.find('/')), rest.size()));
  }
  return base / rest;
}

}  // namespace stormlite
