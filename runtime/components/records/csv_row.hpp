#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/tuple/buffer.hpp"

struct csv_parser;

namespace stormlite::records {

struct Dialect {
  char delimiter = ',';
  char line_end = '\n';
  bool padded = false;  // spaces around a cell are not a part of it
};

inline std::string_view without_carriage_return(std::string_view line) {
  return line.ends_with('\r') ? line.substr(0, line.size() - 1) : line;
}
std::string_view trimmed(std::string_view text);

// Splits the first row of a text into cells.
class CsvRow {
 public:
  CsvRow();
  ~CsvRow();

  // False if the row needs more text. A row whose quotes go wrong is cut back to its first line, so that one stray
  // quote costs one record. One that has more than `most_cells` is not followed to its next line.
  bool split(std::string_view text, const Dialect& dialect, bool at_end, size_t most_cells = SIZE_MAX);
  bool is_blank() const;

  // These are valid until the next split(), and no longer than its text.
  std::vector<std::string_view> cells;
  std::string_view error;  // if set, there are no cells
  size_t bytes = 0;        // with the line end
  size_t lines = 0;

 private:
  bool split_in_place(std::string_view line, const Dialect& dialect);
  void restart(const Dialect& dialect);
  bool feed(std::string_view text);
  static void on_cell(void* cell, size_t size, void* self);

  std::unique_ptr<csv_parser> parser_;
  Buffer unquoted_;
  std::vector<size_t> cell_sizes_;
};

}  // namespace stormlite::records
