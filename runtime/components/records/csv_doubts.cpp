#include "runtime/components/records/csv_doubts.hpp"

#include <algorithm>
#include <array>

#include <strings.h>

namespace stormlite::records {
namespace {

constexpr std::array<std::string_view, 5> words_for_totals{"total", "totals", "grand total", "subtotal", "sum"};

bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") != std::string_view::npos; }

bool is_number(std::string_view cell) {
  return has_digit(cell) && cell.find_first_not_of("0123456789+-., ") == std::string_view::npos;
}

}  // namespace

bool is_row_of_totals(std::span<const std::string_view> cells) {
  const auto label = std::ranges::find_if_not(cells, &std::string_view::empty);
  if (label == cells.end() || label->front() < 'A') return false;
  const std::string_view word = label->substr(0, label->size() - (label->ends_with(':') ? 1 : 0));
  return std::ranges::any_of(words_for_totals, [&](std::string_view each) {
    return each.size() == word.size() && strncasecmp(each.begin(), word.begin(), word.size()) == 0;
  });
}

bool is_figure(std::string_view cell) {
  return has_digit(cell) && cell.find_first_not_of("0123456789+-.,/: ") == std::string_view::npos;
}

bool starts_with_empty_row(std::string_view text, const Dialect& dialect) {
  CsvRow row;
  return !text.empty() && row.split(text, dialect, false) && row.is_blank() && row.bytes < text.size();
}

bool starts_with_row_of_units(std::string_view text, const Dialect& dialect) {
  CsvRow first;
  CsvRow second;
  if (!first.split(text, dialect, false) || !second.split(text.substr(first.bytes), dialect, false)) return false;
  const auto is_unit_of = [](std::string_view unit, std::string_view value) {
    return trimmed(unit).empty() || (!has_digit(unit) && is_number(value));
  };
  return !first.cells.empty() && !first.is_blank() && std::ranges::equal(first.cells, second.cells, is_unit_of);
}

}  // namespace stormlite::records
