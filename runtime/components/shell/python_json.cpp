#include "runtime/components/shell/python_json.hpp"

#include <charconv>

#include <boost/algorithm/string/predicate.hpp>

namespace stormlite::shell {
namespace {

constexpr std::string_view byte_mark = "\uFDD0";    // before two hex digits
constexpr std::string_view number_mark = "\uFDD1";  // before the number as it was written

bool is_beyond_json(std::string_view word) {
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), integer);
  return (error == std::errc::result_out_of_range && end == word.end()) || word == "NaN" || word == "Infinity" ||
         word == "-Infinity";
}

// Of an escape such as \udce9, the code unit; of any other, 0.
unsigned code_unit(std::string_view escape) {
  unsigned unit = 0;
  if (escape.size() >= 6 && escape[1] == 'u') std::from_chars(&escape[2], escape.data() + 6, unit, 16);
  return unit;
}

std::string with_bytes_restored(std::string_view text) {
  std::string restored;
  for (size_t mark = 0; (mark = text.find(byte_mark)) != std::string_view::npos;) {
    const std::string_view digits = text.substr(mark + byte_mark.size(), 2);
    uint8_t byte = 0;
    std::from_chars(digits.begin(), digits.end(), byte, 16);
    restored.append(text.substr(0, mark)).push_back(static_cast<char>(byte));
    text = {digits.end(), text.end()};
  }
  return restored.append(text);
}

}  // namespace

std::string with_extensions_marked(std::string_view json) {
  // With marks of its own it could not be told from ours, so it is left for the reader to refuse.
  if (boost::contains(json, byte_mark) || boost::contains(json, number_mark) || boost::icontains(json, "\\ufdd"))
    return std::string(json);
  std::string marked;
  bool in_text = false;
  while (!json.empty()) {
    const unsigned unit = in_text && json[0] == '\\' ? code_unit(json) : 0;
    size_t length = in_text ? 1 : std::max<size_t>(1, json.find_first_of("\"{}[],: \t\r\n"));
    if (in_text && json[0] == '\\') length = unit >= 0xD800 && unit < 0xDC00 ? 12 : unit != 0 ? 6 : 2;
    const std::string_view token = json.substr(0, length);
    if (unit >= 0xDC80 && unit <= 0xDCFF)
      marked.append(byte_mark).append(token.substr(4));
    else if (!in_text && is_beyond_json(token))
      marked.append("\"").append(number_mark).append(token).append("\"");
    else
      marked.append(token);
    in_text ^= token == "\"";
    json.remove_prefix(token.size());
  }
  return marked;
}

bool add_unmarked(Value value, TupleBuilder& to) {
  bool fits = true;
  if (value.is(Type::list) || value.is(Type::object)) {
    value.is(Type::list) ? to.open_list() : to.open_object();
    for (const Value inner : TupleView(value.content())) fits &= add_unmarked(inner, to);
    to.close();
  } else if (!value.is(Type::text)) {
    to.add(value);
  } else if (value.text().starts_with(number_mark)) {
    const std::string number(value.text().substr(number_mark.size()));
    fits = number.back() > '9';
    to.add(fits ? Value(std::stod(number)) : Value::of_bytes(number));
  } else {
    to.add(with_bytes_restored(value.text()));
  }
  return fits;
}

}  // namespace stormlite::shell
