#include "runtime/components/records/csv_header.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include "runtime/components/records/csv_doubts.hpp"
#include "runtime/components/records/record_parser.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::records {
namespace {

constexpr size_t most_rows_to_header = 100;
constexpr size_t most_columns = 16384;

// A column with no name is "column_3", and a second "id" is "id_2", or the next number that is free. Unnamed columns
// at the end are not columns.
std::vector<std::string> column_names(std::span<const std::string_view> cells) {
  while (!cells.empty() && trimmed(cells.back()).empty()) cells = cells.first(cells.size() - 1);
  if (cells.size() > most_columns) throw Error(fmt::format("it has more than the limit of {} columns", most_columns));
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const std::string_view cell : cells) taken.emplace(trimmed(cell));
  std::map<std::string, size_t> uses;
  for (const std::string_view cell : cells) {
    const bool named = !trimmed(cell).empty();
    const std::string stem = named ? std::string(trimmed(cell)) : fmt::format("column_{}", names.size() + 1);
    std::string name = stem;
    if (!named || uses[stem]++ > 0)
      for (size_t& use = uses[named ? stem : ""]; !taken.insert(name).second; name = fmt::format("{}_{}", stem, use))
        use = name == stem ? std::max(use, size_t{2}) : use + 1;
    names.push_back(std::move(name));
  }
  return names;
}

// Whether the row is written "a, b, c".
bool is_padded(std::string_view row, char delimiter) {
  const auto separators = std::ranges::count(row, delimiter);
  const std::string spaced{delimiter, ' '};
  ptrdiff_t spaces = 0;
  for (size_t at = row.find(spaced); at != std::string_view::npos; at = row.find(spaced, at + 1)) ++spaces;
  return separators > 0 && spaces == separators;
}

// How well one row, split one way, does as the header.
struct Fit {
  std::vector<std::string> names;
  std::vector<std::string> missing;
  Header header;

  auto merit() const { return std::pair(-std::ssize(missing), names.size()); }
};

Fit fit_of(const Format& format, const CsvRow& row, const Dialect& dialect) {
  Fit fit{.names = column_names(row.cells), .header = {.table = {dialect}, .bytes = row.bytes, .lines = row.lines}};
  if (!format.has_header) {
    fit.header.bytes = fit.header.lines = 0;
    if (row.cells.size() != format.fields.size()) fit.missing = format.fields;
    fit.names = format.fields;
  }
  fit.header.table.width = fit.names.size();
  for (const std::string& field : format.fields) {
    if (const auto column = find_name(fit.names, field))
      fit.header.table.columns.push_back(*column);
    else
      fit.missing.push_back(field);
  }
  return fit;
}

struct SampleRow {
  std::vector<std::string> cells;
  bool after_gap;

  bool has(size_t column) const { return column < cells.size() && !trimmed(cells[column]).empty(); }
  auto filled() const {
    return std::ranges::count_if(cells, [](const std::string& cell) { return !trimmed(cell).empty(); });
  }
  // As "Account,12345" and "Exported:,today" do.
  bool has_value_or_label() const {
    return std::ranges::any_of(cells, [](const std::string& cell) { return is_figure(cell) || cell.ends_with(':'); });
  }
};

// The first rows that are not empty, and the width that most of them have.
struct SampleTable {
  SampleTable(std::string_view text, const Dialect& dialect, bool at_end) {
    CsvRow row;
    std::map<size_t, size_t> widths;
    bool gap = false;
    for (; rows.size() < most_rows_to_header && !text.empty() && row.split(text, dialect, at_end);
         text.remove_prefix(row.bytes)) {
      if (row.error.empty() && !row.is_blank()) {
        rows.push_back({{row.cells.begin(), row.cells.end()}, gap});
        ++widths[row.cells.size()];
      }
      gap = row.is_blank();
    }
    for (const auto& [each, count] : widths)
      if (count >= regular_rows) std::tie(width, regular_rows) = std::pair(each, count);
  }

  auto merit() const { return std::tuple(width > 1, regular_rows, width); }

  // The first row with a name over every column that has values, though the first may be an unnamed index.
  auto header(std::vector<SampleRow>::const_iterator from) const {
    std::vector<size_t> used;
    for (size_t column = 1; column < width; ++column)
      if (std::ranges::any_of(rows, [&](const SampleRow& row) { return row.cells.size() == width && row.has(column); }))
        used.push_back(column);
    return std::find_if(from, rows.end(), [&](const SampleRow& row) {
      return std::ranges::all_of(used, [&](size_t column) { return row.has(column); });
    });
  }

  std::vector<SampleRow> rows;
  size_t width = 0;
  size_t regular_rows = 0;
};

[[noreturn]] void throw_unclear_header(std::string_view why) {
  throw Error(
      fmt::format(R"(it is not clear which row is the header, as {}; list the columns to take in "outputs")", why));
}

// Above the header there may be titles of one cell, and anything at all before an empty row.
const SampleRow& header_of(const SampleTable& table) {
  const auto& rows = table.rows;
  const auto header = table.header(rows.begin());
  const SampleRow* rival = nullptr;
  for (auto row = header; header != rows.end() && row != rows.begin() && !row->after_gap;)
    if ((--row)->filled() > 1) rival = &*row;
  if (rival != nullptr && rival->cells.size() < table.width)
    throw Error(fmt::format(R"(most rows have {} cells, but the row {} above them has {}; if that is the header, )"
                            R"(name every column or quote the cells that hold a separator, )"
                            R"(and otherwise list the columns to take in "outputs")",
                            table.width, preview(fmt::format("{}", fmt::join(rival->cells, ", "))),
                            rival->cells.size()));
  if (rival != nullptr || header == rows.end()) throw_unclear_header("the first ones do not name every column");

  // A title may be as wide as the table.
  const auto next = std::find_if(header + 1, rows.end(), [](const SampleRow& row) { return row.after_gap; });
  if (!header->has_value_or_label() || next == rows.end() || table.header(next) != next || next->has_value_or_label())
    return *header;
  if (next != header + 1) throw_unclear_header("the first ones may be titles or a table of their own");
  return *next;
}

[[noreturn]] void throw_no_header(const Format& format, const Fit& nearest) {
  if (!format.has_header)
    throw Error(fmt::format(R"(its first row does not have the {} columns of "outputs")", format.fields.size()));
  throw Error(fmt::format(R"(its header has no column "{}"; the nearest row has {})",
                          fmt::join(nearest.missing, R"(", ")"),
                          preview(fmt::format("{}", fmt::join(nearest.names, ", ")))));
}

}  // namespace

std::optional<size_t> find_name(std::span<const std::string> names, const std::string& name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end())
    found = std::ranges::find_if(names, [&](auto& other) { return strcasecmp(other.c_str(), name.c_str()) == 0; });
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

std::optional<Header> find_header(const Format& format, std::string_view text, char line_end, bool at_end) {
  CsvRow row;
  std::optional<Fit> nearest;
  size_t titles = 0;
  for (size_t at = 0, lines = 0; titles < (format.has_header ? most_rows_to_header : 1); ++lines) {
    const std::string_view rest = text.substr(at);
    if (rest.empty() && !(at_end && nearest)) return std::nullopt;
    if (rest.empty()) break;
    const std::string_view line = rest.substr(0, rest.find(line_end));
    std::optional<Fit> best;
    for (const char delimiter : format.delimiters) {
      // Padded either way, since names are trimmed and one in quotes may follow a space.
      if (!row.split(rest, {delimiter, line_end, true}, at_end)) return std::nullopt;
      if (row.is_blank()) {
        best.reset();
        break;
      }
      Fit fit = fit_of(format, row, {delimiter, line_end, format.has_header && is_padded(line, delimiter)});
      if (!best || fit.merit() > best->merit()) best = std::move(fit);
    }
    if (best && best->missing.empty()) {
      if (format.takes_all && best->names.size() > format.fields.size())
        throw Error(R"(it has more columns than the first file; list the ones to take in "outputs")");
      return Header{best->header.table, at + best->header.bytes, lines + best->header.lines, titles};
    }
    titles += best.has_value();
    if (best && (!nearest || best->merit() > nearest->merit())) nearest = best;
    at += std::min(line.size() + 1, rest.size());
  }
  throw_no_header(format, *nearest);
}

std::vector<std::string> guess_columns(const Format& format, std::string_view text, char line_end, bool at_end) {
  std::optional<SampleTable> table;
  for (const char delimiter : format.delimiters)
    if (SampleTable other(text, {delimiter, line_end, true}, at_end); !table || other.merit() > table->merit())
      table = std::move(other);
  if (table->rows.empty()) return {};

  const std::vector<std::string>& cells = header_of(*table).cells;
  for (const std::string& cell : cells) require_utf8(cell, format.encoding);
  return column_names(std::vector<std::string_view>(cells.begin(), cells.end()));
}

}  // namespace stormlite::records
