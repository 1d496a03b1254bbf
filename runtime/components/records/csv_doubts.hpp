// Rows that a spreadsheet's author may not have meant as data. Only the user can tell, so they are read, and pointed
// out.
#pragma once

#include "runtime/components/records/csv_row.hpp"

namespace stormlite::records {

// Its first cell that is not empty says "Total" or the like.
bool is_row_of_totals(std::span<const std::string_view> cells);

// A number, date or time.
bool is_figure(std::string_view cell);

// More follows that row.
bool starts_with_empty_row(std::string_view text, const Dialect& dialect);

// The first row has no digit, and text only above numbers of the second.
bool starts_with_row_of_units(std::string_view text, const Dialect& dialect);

}  // namespace stormlite::records
