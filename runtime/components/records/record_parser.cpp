#include "runtime/components/records/record_parser.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <simdjson.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite::records {

void require_utf8(std::string_view text, std::string_view encoding) {
  if (simdjson::validate_utf8(text)) return;
  if (encoding.empty()) throw Error(R"(its text is not UTF-8; set "encoding" on a file spout, to "windows-1252" say)");
  throw Error(
      fmt::format("it has bytes that are not valid in {}; the file is damaged, or in another encoding", encoding));
}

JsonRecordParser::JsonRecordParser(const Format& format) : fields_(format.fields) {
  if (!format.takes_all) chosen_.emplace(fields_);
  for (size_t field = 0; field < fields_.size(); ++field) positions_[fields_[field]] = field;
}

std::span<const Value> JsonRecordParser::parse_all(std::string_view text) {
  record_.clear();
  reader_.read(text, record_);
  const Value object = record_.view()[0];
  if (!object.is(Type::object)) throw Error(fmt::format("expected a JSON object, but got {}", preview(object)));
  values_.assign(fields_.size(), Value());
  size_t field = 0;
  for_each_member(object, [&](std::string_view name, Value value) {
    if (field == fields_.size() || fields_[field] != name) {
      const auto found = positions_.find(name);
      if (found == positions_.end())
        throw Error(
            fmt::format(R"(the first records had no field {}; list the fields to take in "outputs")", preview(name)));
      field = found->second;
    }
    values_[field++] = value;
  });
  return values_;
}

std::span<const Value> CsvRecordParser::parse(std::string_view text, const Table& table, std::string_view encoding) {
  if (!row.error.empty()) throw Error(std::string(row.error));
  require_utf8(text, encoding);
  size_t width = row.cells.size();
  while (width > table.width && trimmed(row.cells[width - 1]).empty()) --width;
  if (width != table.width)
    throw Error(fmt::format("the row has {} {}, but the table has {} columns", width, width == 1 ? "cell" : "cells",
                            table.width));
  values_.resize(table.columns.size());
  std::ranges::transform(table.columns, values_.begin(), [&](size_t column) { return Value(row.cells[column]); });
  return values_;
}

}  // namespace stormlite::records
