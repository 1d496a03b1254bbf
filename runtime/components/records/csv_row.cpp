#include "runtime/components/records/csv_row.hpp"

#include <algorithm>

#include <csv.h>

#include "runtime/components/records/preamble.hpp"

namespace stormlite::records {
namespace {

constexpr unsigned char strict = CSV_STRICT | CSV_STRICT_FINI;

int no_character(unsigned char /*character*/) { return 0; }

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

CsvRow::CsvRow() : parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), strict);
  csv_set_blk_size(parser_.get(), 64 << 10);
  csv_set_term_func(parser_.get(), no_character);  // it is fed a line at a time, and csv_fini() ends the row
}

CsvRow::~CsvRow() { csv_free(parser_.get()); }

bool CsvRow::split(std::string_view text, const Dialect& dialect, bool at_end, size_t most_cells) {
  cells.clear();
  error = {};
  lines = 0;
  for (size_t at = 0; error.empty();) {
    const size_t end = std::min(text.find(dialect.line_end, at), text.size());
    if (end == text.size() && !at_end && text.size() <= max_record_bytes) return false;
    const std::string_view line = without_carriage_return(text.substr(at, end - at));
    const size_t next = std::min(end + 1, text.size());
    if (++lines == 1) {
      bytes = next;
      if (split_in_place(line, dialect)) return true;
      restart(dialect);
    }
    if (end > max_record_bytes) {
      error = "a quote is not closed within the limit of 16 MiB";
    } else if (!feed(line)) {
      error =
          lines == 1 ? R"(text follows a closing quote; a quote inside quotes is written "")" : "a quote is not closed";
    } else if (csv_fini(parser_.get(), on_cell, nullptr, this) == 0) {
      Reader all(unquoted_.view());
      for (const size_t size : cell_sizes_) cells.push_back(all.take(size));
      bytes = next;
      return true;
    } else if (end == text.size() || cell_sizes_.size() >= most_cells) {
      error = "a quote is not closed";
    } else {
      feed(text.substr(at + line.size(), next - at - line.size()));
      at = next;
    }
  }
  lines = 1;
  return true;
}

bool CsvRow::is_blank() const {
  return error.empty() && std::ranges::all_of(cells, [](std::string_view cell) { return trimmed(cell).empty(); });
}

// In most rows each cell is a piece of the line as it stands, and need not be copied a byte at a time.
bool CsvRow::split_in_place(std::string_view line, const Dialect& dialect) {
  if (dialect.padded && line.find('"') != std::string_view::npos) return false;
  for (size_t at = 0; at <= line.size();) {
    const bool quoted = at < line.size() && line[at] == '"';
    at += quoted;
    const size_t end = std::min(line.find(quoted ? '"' : dialect.delimiter, at), line.size());
    cells.emplace_back(line.data() + at, end - at);
    at = end + quoted;
    if (quoted && at != line.size() && (at > line.size() || line[at] != dialect.delimiter)) return false;
    ++at;
  }
  if (dialect.padded) std::ranges::transform(cells, cells.begin(), trimmed);
  return true;
}

void CsvRow::restart(const Dialect& dialect) {
  csv_set_opts(parser_.get(), 0);
  csv_fini(parser_.get(), nullptr, nullptr, nullptr);
  csv_set_opts(parser_.get(), strict);
  csv_set_delim(parser_.get(), dialect.delimiter);
  csv_set_space_func(parser_.get(), dialect.padded ? nullptr : no_character);
  cells.clear();
  unquoted_.clear();
  cell_sizes_.clear();
}

bool CsvRow::feed(std::string_view text) {
  while (true) {
    text.remove_prefix(csv_parse(parser_.get(), text.data(), text.size(), on_cell, nullptr, this));
    if (text.empty()) return true;
    if (parser_->quoted != 0) return false;
    // A quote within a cell that did not begin with one, as in 5" pipe, is plain text to a spreadsheet.
    csv_set_opts(parser_.get(), 0);
    csv_parse(parser_.get(), &text.front(), 1, on_cell, nullptr, this);
    csv_set_opts(parser_.get(), strict);
    text.remove_prefix(1);
  }
}

void CsvRow::on_cell(void* cell, size_t size, void* self) {
  auto& row = *static_cast<CsvRow*>(self);
  row.unquoted_.append({static_cast<const char*>(cell), size});
  row.cell_sizes_.push_back(size);
}

}  // namespace stormlite::records
