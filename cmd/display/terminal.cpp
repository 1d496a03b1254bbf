#include "cmd/display/terminal.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include <boost/locale/utf.hpp>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "runtime/tuple/error.hpp"

namespace stormlite {
namespace {

namespace utf = boost::locale::utf;

// The last two ranges reorder the text around them.
bool is_control(utf::code_point code) {
  return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string on_one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  std::ranges::replace(line, '\t', ' ');
  return line;
}

size_t columns_of(utf::code_point code) {
  if (code < 0x80) return 1;
  // The process keeps the C locale, which its workers inherit.
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(unicode);
  const int columns = wcwidth(static_cast<wchar_t>(code));
  uselocale(before);
  return columns < 0 ? 1 : columns;
}

// Cuts printable text to at most `most` columns, and returns how many it takes.
size_t cut_to(std::string& text, size_t most) {
  size_t used = 0;
  for (auto at = text.begin(); at != text.end();) {
    const auto start = at;
    const size_t columns = columns_of(utf::utf_traits<char>::decode(at, text.end()));
    if (used + columns > most) {
      text.erase(start, text.end());
      break;
    }
    used += columns;
  }
  return used;
}

size_t width_of(const Span& span) {
  std::string text = on_one_line(span.text);
  return cut_to(text, WindowSize().columns);
}

void put_line(const std::string& line, FILE* stream) { std::fputs((line + '\n').c_str(), stream); }

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char* at = text.begin(); at != text.end();) {
    const char* start = at;
    const utf::code_point code = utf::utf_traits<char>::decode(at, text.end());
    if (!utf::is_valid_codepoint(code)) {
      shown += fmt::format("\\udc{:02x}", static_cast<uint8_t>(*start));
      at = start + 1;
    } else if (is_control(code) && code != '\n' && code != '\t') {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown.append(start, at);
    }
  }
  return shown;
}

void print_result(std::string_view text) { put_line(printable(text), stdout); }
void print_note(std::string_view text) { put_line(printable(text), stderr); }

void flush_results() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error(with_errno("cannot write the output"));
}

bool is_terminal(FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

WindowSize window_size(FILE* stream) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return {};
  return size.ws_col == 0 || size.ws_row == 0 ? WindowSize{80, 24} : WindowSize{size.ws_col, size.ws_row};
}

size_t usable_columns(FILE* stream) {
  const size_t columns = window_size(stream).columns;
  return columns == WindowSize().columns ? columns : columns - 1;
}

size_t width_of(const Line& line) {
  size_t width = 0;
  for (const Span& span : line) width += width_of(span);
  return width;
}

std::string render(const Line& line, FILE* stream, size_t columns) {
  static constexpr std::array codes = {0, 1, 2, 32, 33, 31};  // by Style
  const char* no_colour = std::getenv("NO_COLOR");
  const bool in_colour = is_terminal(stream) && (no_colour == nullptr || *no_colour == '\0');
  const bool is_cut = width_of(line) > columns && columns > 0;
  if (is_cut) --columns;
  std::string shown;
  for (const Span& span : line) {
    std::string text = on_one_line(span.text);
    columns -= cut_to(text, columns);
    const bool styled = in_colour && span.style != Style::plain && !text.empty();
    shown += styled ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(span.style)), text) : text;
  }
  shown.erase(shown.find_last_not_of(' ') + 1);
  return is_cut ? shown + "…" : shown;
}

void print_lines(const std::vector<Line>& lines, FILE* stream) {
  for (const Line& line : lines) put_line(render(line, stream), stream);
}

std::vector<Line> labelled(std::string label, std::string_view text, Style style, size_t columns) {
  const size_t room = std::max(columns, 2 * label.size()) - label.size();
  std::vector<Line> lines;
  for (; !text.empty(); label.assign(label.size(), ' ')) {
    size_t end = std::min(text.find('\n'), text.size());
    if (end > room) end = std::min({end, text.rfind(' ', room), text.find(' ', room)});
    lines.push_back({{label, Style::dim}, {std::string(text.substr(0, end)), style}});
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::vector<Line> table(std::vector<Line> rows, std::string_view alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const Line& row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), width_of(row[column]));
  for (Line& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      std::string& text = row[column].text;
      text.insert(alignment[column] == 'r' ? 0 : text.size(), widths[column] - width_of(row[column]), ' ');
      if (column + 1 < row.size())
        text += "  ";
      else
        text.erase(text.find_last_not_of(' ') + 1);
    }
  }
  return rows;
}

std::vector<Line> side_by_side(const std::vector<Line>& rows, size_t columns) {
  constexpr std::string_view gap = "     ";
  if (columns == WindowSize().columns) return rows;
  const size_t across = std::max<size_t>(1, (columns + gap.size()) / (width_of(rows[0]) + gap.size()));
  const size_t down = (rows.size() - 1 + across - 1) / across;
  std::vector<Line> folded(down + 1);
  const auto add = [&](Line& to, const Line& cells) {
    if (!to.empty()) to.emplace_back(std::string(gap));
    to.insert(to.end(), cells.begin(), cells.end());
  };
  for (size_t row = 0; row + 1 < rows.size(); ++row) {
    if (row % down == 0) add(folded[0], rows[0]);
    add(folded[1 + row % down], rows[row + 1]);
  }
  return folded;
}

Line heading(const std::vector<std::string>& titles) {
  Line line;
  for (const std::string& title : titles) line.emplace_back(title, Style::dim);
  return line;
}

}  // namespace stormlite
