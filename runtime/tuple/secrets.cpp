#include "runtime/tuple/secrets.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

std::vector<std::string>& known_secrets() {
  static std::vector<std::string> secrets;
  return secrets;
}

// A secret can also be the digits of a number, or the base64 of bytes.
void add_unless_it_spells_a_secret(TupleBuilder& to, Value value) {
  std::string spelling = to_json(value);
  std::erase(spelling, '"');
  const std::string masked = masked_text(spelling);
  to.add(masked == spelling ? value : Value(masked));
}

void add_masked(TupleBuilder& to, Value value) {
  switch (value.type()) {
    case Type::null:
    case Type::boolean: return to.add(value);
    case Type::integer:
    case Type::real: return add_unless_it_spells_a_secret(to, value);
    case Type::text: return to.add(masked_text(std::string(value.text())));
    case Type::bytes:
      return add_unless_it_spells_a_secret(to, Value::of_bytes(masked_text(std::string(value.bytes()))));
    case Type::list: to.open_list(); break;
    case Type::object: to.open_object(); break;
  }
  for (const Value inner : TupleView(value.content())) add_masked(to, inner);
  to.close();
}

TupleBuilder masked_values(TupleView values) {
  TupleBuilder masked;
  if (known_secrets().empty())
    masked.add_all(values);
  else
    for (const Value value : values) add_masked(masked, value);
  return masked;
}

}  // namespace

void set_secrets(std::vector<std::string> secrets) { known_secrets() = std::move(secrets); }

std::string masked_text(std::string text, std::span<const std::string> secrets) {
  for (const std::string& secret : secrets) boost::replace_all(text, secret, "***");
  return text;
}

std::string masked_text(std::string text) { return masked_text(std::move(text), known_secrets()); }

std::string take_masked(std::string& arriving) {
  std::string text = masked_text(std::move(arriving));
  size_t held = 0;
  for (const std::string_view secret : known_secrets())
    for (size_t length = held + 1; length < secret.size() && length <= text.size() / 2; ++length)
      if (text.ends_with(secret.substr(0, length))) held = length;
  arriving = text.substr(text.size() - held);
  text.resize(text.size() - held);
  return text;
}

std::string masked_json(Value value) { return to_json(masked_values(TupleBuilder{value}.view()).view()[0]); }

std::string masked_json(std::span<const std::string> fields, TupleView tuple) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const std::string& field : fields) names.push_back(masked_text(field));
  Buffer json;
  append_json_object(json, names, masked_values(tuple).view());
  return std::string(json.view());
}

}  // namespace stormlite
