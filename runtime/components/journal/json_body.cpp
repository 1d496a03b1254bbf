#include "runtime/components/journal/json_body.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

namespace stormlite::journal {
namespace {

constexpr std::string_view white_space = " \t\r\n";

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string_view first_line(std::string_view text) {
  return text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
}

struct Nesting {
  void pass(char byte) {
    if (in_string) {
      if (!std::exchange(escaped, !escaped && byte == '\\') && byte == '"') in_string = false;
    } else if (white_space.find(byte) == std::string_view::npos) {
      last = byte;
      in_string = byte == '"';
      if (byte == '{' || byte == '[') ++depth;
      if (byte == '}' || byte == ']') --depth;
    }
  }
  bool expects_value() const { return last == ':' || last == ',' || last == '['; }

  int depth = 0;
  char last = 0;  // outside strings and white space
  bool in_string = false;
  bool escaped = false;
};

bool has_an_object_a_line(std::string_view text) {
  for (std::string_view line; !text.empty(); text.remove_prefix(line.size())) {
    line = first_line(text);
    const std::string_view record = stripped(line);
    if (!record.empty() && !(record.starts_with('{') && record.ends_with('}'))) return false;
  }
  return true;
}

// The size of the first value, in whole lines. One that is never closed ends before the next line that can only begin
// another; `all_close` then turns false, which saves searching to the end again.
size_t first_value_bytes(std::string_view text, bool& all_close) {
  Nesting nesting;
  std::optional<size_t> next_start;
  for (size_t end = 0; end < text.size();) {
    if (end > 0 && (text[end] == '{' || text[end] == '[') && !nesting.expects_value()) {
      if (nesting.depth <= 0 || !all_close) return end;
      if (!next_start) next_start = end;
    }
    const std::string_view line = first_line(text.substr(end));
    for (const char byte : line) nesting.pass(byte);
    nesting.in_string = false;
    if (end == 0 && nesting.depth <= 0 && !nesting.expects_value()) return line.size();
    end += line.size();
  }
  if (nesting.depth <= 0 || !next_start) return text.size();
  all_close = false;
  return *next_start;
}

// A tab is white space where a line feed is, and as wrong as one in a string.
void add_line(std::string& lines, std::string_view record) {
  record = stripped(record);
  if (record.empty()) return;
  std::ranges::replace_copy(record, back_inserter(lines), '\n', '\t');
  lines += '\n';
}

// Adds nothing unless the brackets match, since an item could not be told from a part of one.
bool add_items(std::string& lines, std::string_view list) {
  if (!list.starts_with('[') || !list.ends_with(']')) return false;
  const size_t size_before = lines.size();
  Nesting nesting;
  for (size_t at = 0, start = 1; at < list.size(); ++at) {
    nesting.pass(list[at]);
    if (nesting.depth == 0 && at + 1 < list.size()) break;
    if (nesting.depth == 0 || (nesting.depth == 1 && !nesting.in_string && list[at] == ',')) {
      add_line(lines, list.substr(start, at - start));
      start = at + 1;
    }
    if (nesting.depth == 0) return true;
  }
  lines.resize(size_before);
  return false;
}

}  // namespace

void make_json_lines(std::string& body) {
  if (has_an_object_a_line(body)) return;
  std::string lines;
  bool all_close = true;
  const bool is_one_list = add_items(lines, stripped(body));
  for (std::string_view rest = body; !is_one_list && !rest.empty();) {
    const std::string_view value = rest.substr(0, first_value_bytes(rest, all_close));
    if (!add_items(lines, stripped(value))) add_line(lines, value);
    rest.remove_prefix(value.size());
  }
  body = std::move(lines);
}

}  // namespace stormlite::journal
