#include "runtime/tuple/json_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <boost/beast/core/detail/base64.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include "runtime/tuple/builder.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite {
namespace {

constexpr size_t preview_bytes = 300;

bool is_plain(char byte) { return static_cast<signed char>(byte) >= ' ' && byte != '"' && byte != '\\'; }

// Appends the character at `at`, which is not plain ASCII, and returns where the next one starts.
const char* append_special(Buffer& to, const char* at, const char* end) {
  namespace utf = boost::locale::utf;
  const auto byte = static_cast<uint8_t>(*at);
  if (const char* next = at; byte >= 0x80 && utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, end))) {
    to.append({at, next});
    return next;
  }
  switch (byte) {
    case '"': to.append("\\\""); break;
    case '\\': to.append("\\\\"); break;
    case '\n': to.append("\\n"); break;
    case '\r': to.append("\\r"); break;
    case '\t': to.append("\\t"); break;
    default: to.append(fmt::format("\\u{}{:02x}", byte >= 0x80 ? "dc" : "00", byte));
  }
  return at + 1;
}

void append_text(Buffer& to, std::string_view text) {
  to.put('"');
  for (const char *at = text.begin(), *end = text.end(); at != end;) {
    const char* special = std::find_if_not(at, end, [](char byte) { return is_plain(byte); });
    to.append({at, special});
    at = special == end ? end : append_special(to, special, end);
  }
  to.put('"');
}

// Returns the digits.
std::string_view append_number(Buffer& to, auto number) {
  constexpr size_t longest = 32;
  char* first = to.extend(longest);
  char* end = std::to_chars(first, first + longest, number).ptr;
  to.truncate(end - to.data());
  return {first, end};
}

void append_real(Buffer& to, double number) {
  if (std::isnan(number)) return append_text(to, "NaN");
  if (std::isinf(number)) return append_text(to, number > 0 ? "Infinity" : "-Infinity");
  if (append_number(to, number).find_first_of(".e") == std::string_view::npos) to.append(".0");
}

void append_base64(Buffer& to, std::string_view bytes) {
  namespace base64 = boost::beast::detail::base64;
  to.put('"');
  base64::encode(to.extend(base64::encoded_size(bytes.size())), bytes.data(), bytes.size());
  to.put('"');
}

void append_nested(Buffer& to, Value value, size_t depth) {
  if (depth > max_nesting) throw_nested_too_deep();
  switch (value.type()) {
    case Type::null: return to.append("null");
    case Type::boolean: return to.append(value.boolean() ? "true" : "false");
    case Type::integer: append_number(to, value.integer()); return;
    case Type::real: return append_real(to, value.real());
    case Type::text: return append_text(to, value.text());
    case Type::bytes: return append_base64(to, value.bytes());
    case Type::list:
    case Type::object: break;
  }
  const bool is_object = value.is(Type::object);
  to.put(is_object ? '{' : '[');
  size_t position = 0;
  for (const Value inner : TupleView(value.content())) {
    if (position > 0) to.put(is_object && position % 2 == 1 ? ':' : ',');
    append_nested(to, inner, depth + 1);
    ++position;
  }
  to.put(is_object ? '}' : ']');
}

std::string shortened(std::string_view json) {
  if (json.size() <= preview_bytes) return std::string(json);
  size_t cut = preview_bytes;
  while (boost::locale::utf::utf_traits<char>::is_trail(json[cut])) --cut;
  return fmt::format("{}... ({} bytes)", json.substr(0, cut), json.size());
}

}  // namespace

void append_json(Buffer& to, Value value) { append_nested(to, value, 0); }

void append_json_object(Buffer& to, std::span<const std::string> fields, TupleView tuple) {
  Reader reader(tuple.encoded());
  to.put('{');
  for (const std::string& field : fields) {
    if (&field != fields.data()) to.put(',');
    append_text(to, field);
    to.put(':');
    append_json(to, Value::decode(reader));
  }
  to.put('}');
}

std::string to_json(Value value) {
  Buffer json;
  append_json(json, value);
  return std::string(json.view());
}

std::string preview(Value value) { return shortened(masked_json(value)); }

std::string preview(std::span<const std::string> fields, TupleView tuple) {
  return shortened(masked_json(fields, tuple));
}

}  // namespace stormlite
