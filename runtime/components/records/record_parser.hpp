// One record's text into one value for each field. Each throws Error for a record that is to be a dead letter, and its
// result is valid until its next call.
#pragma once

#include "runtime/components/records/csv_header.hpp"
#include "runtime/tuple/json_reader.hpp"

namespace stormlite::records {

// The text has been converted from `encoding`, unless that is empty.
void require_utf8(std::string_view text, std::string_view encoding);

class JsonRecordParser {
 public:
  explicit JsonRecordParser(const Format& format);

  std::span<const Value> parse(std::string_view text) { return chosen_ ? chosen_->read(text) : parse_all(text); }
  JsonFieldReader::Line parse_line(std::string_view lines) {
    return chosen_ ? chosen_->read_line(lines) : JsonFieldReader::Line{};
  }

 private:
  std::span<const Value> parse_all(std::string_view text);

  std::optional<JsonFieldReader> chosen_;
  JsonReader reader_;
  TupleBuilder record_;
  std::vector<std::string> fields_;
  std::map<std::string_view, size_t> positions_;
  std::vector<Value> values_;
};

class CsvRecordParser {
 public:
  std::span<const Value> parse(std::string_view text, const Table& table, std::string_view encoding);

  CsvRow row;  // split before parse() is called

 private:
  std::vector<Value> values_;
};

}  // namespace stormlite::records
