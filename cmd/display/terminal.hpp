// All that the commands print goes through here, so that no text of a user's acts as an escape sequence.
#pragma once

#include <cstdio>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace stormlite {

// Spells control characters, other than line feeds and tabs, and bytes that are not UTF-8 as \uXXXX. JSON stays JSON.
std::string printable(std::string_view text);

// Each prints the text, made printable, and a line feed.
void print_result(std::string_view text);  // to stdout
void print_note(std::string_view text);    // to stderr
// Throws Error if any result could not be written.
void flush_results();

// True for a terminal that understands escape sequences.
bool is_terminal(FILE* stream);

struct WindowSize {
  size_t columns = std::numeric_limits<size_t>::max();
  size_t rows = std::numeric_limits<size_t>::max();
};
// Unlimited unless it is a terminal.
WindowSize window_size(FILE* stream);
// One short of the window, since some terminals wrap as soon as the last column is written.
size_t usable_columns(FILE* stream);

enum class Style { plain, bold, dim, good, warning, bad };

struct Span {
  Span(std::string content, Style look = Style::plain) : text(std::move(content)), style(look) {}
  Span(const char* content, Style look = Style::plain) : text(content), style(look) {}

  std::string text;
  Style style;
};
using Line = std::vector<Span>;

// One printable line with no line feed, in colour if the stream shows it, and cut to `columns`.
std::string render(const Line& line, FILE* stream, size_t columns = WindowSize().columns);
void print_lines(const std::vector<Line>& lines, FILE* stream = stdout);

// The label, dimmed, and the text beside it, broken at its line feeds and at spaces to fit `columns`.
std::vector<Line> labelled(std::string label, std::string_view text, Style style = Style::plain,
                           size_t columns = WindowSize().columns);

// Pads the cells so that they line up. `alignment` has an 'l' or an 'r' for each column.
std::vector<Line> table(std::vector<Line> rows, std::string_view alignment);
// Folds a table whose rows are all as wide into as many columns as a window has room for, each under its heading.
std::vector<Line> side_by_side(const std::vector<Line>& rows, size_t columns);
size_t width_of(const Line& line);
Line heading(const std::vector<std::string>& titles);

}  // namespace stormlite
