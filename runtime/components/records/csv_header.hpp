// A table's header is the first row that names all the wanted fields, with whichever separator makes it do so. That
// rule needs no look ahead, so it serves a pipe and a growing file too. Only when no fields are given are they guessed.
#pragma once

#include "runtime/components/records/csv_row.hpp"
#include "runtime/components/records/format.hpp"

namespace stormlite::records {

struct Table {
  Dialect dialect;
  size_t width = 0;
  std::vector<size_t> columns;  // of each field
};

struct Header {
  Table table;
  size_t bytes;  // and lines, up to the first row of data
  size_t lines;
  size_t titles;  // rows above it that were not empty
};

// Empty until the header has arrived, and for a text of empty rows. Throws Error if there is none.
std::optional<Header> find_header(const Format& format, std::string_view text, char line_end, bool at_end);

// The names in the row that looks like the header. Throws Error if that is in doubt.
std::vector<std::string> guess_columns(const Format& format, std::string_view text, char line_end, bool at_end);

// The position of the name, or else of one that differs only in letter case.
std::optional<size_t> find_name(std::span<const std::string> names, const std::string& name);

}  // namespace stormlite::records
