#pragma once

#include "runtime/components/publishing/columns.hpp"
#include "runtime/sdk/options.hpp"

namespace stormlite {

// A value where JSON's quotes are not wanted: text and bytes as they are, null as nothing, the rest as in JSON.
void append_plain(Buffer& to, Value value);

// Writes tuples as JSON objects, with the field names encoded once.
class JsonRows {
 public:
  explicit JsonRows(std::span<const InputStream> inputs);
  void append(Buffer& to, size_t stream, TupleView tuple) const;

 private:
  std::vector<std::vector<std::string>>
      labels_;  // for each field of each input: "name": with a comma if it follows one
};

// Writes tuples as the lines of a file: jsonl, csv or lines.
class RowFormat {
 public:
  // `others`, followed by the options that this class reads.
  static std::vector<OptionSpec> with_options(std::vector<OptionSpec> others);

  RowFormat(const Options& options, std::span<const InputStream> inputs);

  // What a new file starts with.
  const std::string& header() const { return header_; }
  void append(Buffer& to, size_t stream, TupleView tuple);
  // Says, once, that text had to be escaped.
  std::string take_notice() { return std::exchange(notice_, {}); }

 private:
  enum class Kind : uint8_t { jsonl, csv, lines };

  void append_csv_row(Buffer& to, std::span<const Value> values);
  void append_csv_value(Buffer& to, Value value);
  void append_csv_text(Buffer& to, std::string_view text);

  Kind kind_;
  JsonRows json_;
  Columns columns_;
  bool escapes_formulas_;
  bool has_escaped_ = false;
  std::string header_;
  std::string notice_;
  Buffer scratch_;
};

}  // namespace stormlite
