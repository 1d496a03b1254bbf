#include "runtime/components/publishing/row_format.hpp"

#include <charconv>

#include <fmt/core.h>

#include "runtime/tuple/byte_scan.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// Semicolons and tabs too, since a spreadsheet may take them for the separator and start a cell after them.
bool needs_quotes(std::string_view text) {
  return any_byte<uint8_t>(text,
                           [](auto byte) { return (byte <= '\r') | (byte == ',') | (byte == '"') | (byte == ';'); });
}

bool may_start_formula(char byte) {
  return byte == '=' || byte == '+' || byte == '-' || byte == '@' || byte == '\t' || byte == '\r';
}

bool is_plain_json_text(Value value) {
  return value.is(Type::text) &&
         !any_byte<int8_t>(value.content(), [](auto byte) { return (byte < ' ') | (byte == '"') | (byte == '\\'); });
}

bool is_signed_number(std::string_view text) {
  if (text[0] != '+' && text[0] != '-') return false;
  double number = 0;
  return text[1] >= '.' && text[1] <= '9' && std::from_chars(text.begin() + 1, text.end(), number).ptr == text.end();
}

// Text that already looks escaped is escaped again, so that a reader can always undo it.
bool looks_like_formula(std::string_view text) {
  while (text.starts_with('\'')) text.remove_prefix(1);
  return text.size() > 1 && may_start_formula(text[0]) && !is_signed_number(text);
}

void append_as_json_without_quotes(Buffer& to, Value value) {
  const size_t start = to.size();
  append_json(to, value);
  if (to.data()[start] != '"') return;
  std::memmove(to.data() + start, to.data() + start + 1, to.size() - start - 2);
  to.truncate(to.size() - 2);
}

}  // namespace

void append_plain(Buffer& to, Value value) {
  if (value.is(Type::text) || value.is(Type::bytes))
    to.append(value.content());
  else if (!value.is(Type::null))
    append_as_json_without_quotes(to, value);
}

JsonRows::JsonRows(std::span<const InputStream> inputs) {
  for (const InputStream& input : inputs) {
    std::vector<std::string>& labels = labels_.emplace_back();
    for (const std::string& field : input.fields) labels.push_back((labels.empty() ? "" : ",") + to_json(field) + ':');
  }
}

void JsonRows::append(Buffer& to, size_t stream, TupleView tuple) const {
  Reader reader(tuple.encoded());
  to.put('{');
  for (const std::string& label : labels_[stream]) {
    to.append(label);
    if (const Value value = Value::decode(reader); is_plain_json_text(value))
      store(copy_bytes(store(to.extend(value.content().size() + 2), '"'), value.content()), '"');
    else
      append_json(to, value);
  }
  to.put('}');
}

std::vector<OptionSpec> RowFormat::with_options(std::vector<OptionSpec> others) {
  others.push_back({.name = "format",
                    .kind = OptionKind::text,
                    .help = "jsonl is one object a tuple; csv has a header; lines is the bare values, between tabs",
                    .default_json = R"("jsonl")",
                    .choices = {"jsonl", "csv", "lines"}});
  others.push_back({.name = "formulas",
                    .kind = OptionKind::text,
                    .help = "In csv, escape puts ' before text that a spreadsheet would run as a formula",
                    .default_json = R"("escape")",
                    .choices = {"escape", "keep"}});
  return others;
}

RowFormat::RowFormat(const Options& options, std::span<const InputStream> inputs)
    : kind_(options.text("format") == "jsonl" ? Kind::jsonl
            : options.text("format") == "csv" ? Kind::csv
                                              : Kind::lines),
      json_(inputs),
      columns_(inputs),
      escapes_formulas_(options.text("formulas") == "escape") {
  if (kind_ != Kind::csv) return;
  Buffer header;
  append_csv_row(header, std::vector<Value>(columns_.names().begin(), columns_.names().end()));
  header.put('\n');
  header_ = header.view();
}

void RowFormat::append(Buffer& to, size_t stream, TupleView tuple) {
  switch (kind_) {
    case Kind::jsonl: json_.append(to, stream, tuple); break;
    case Kind::csv: append_csv_row(to, columns_.of(stream, tuple)); break;
    case Kind::lines:
      for (Reader reader(tuple.encoded()); !reader.done();) {
        append_plain(to, Value::decode(reader));
        if (!reader.done()) to.put('\t');
      }
  }
  to.put('\n');
}

void RowFormat::append_csv_row(Buffer& to, std::span<const Value> values) {
  const size_t start = to.size();
  for (const Value& value : values) {
    if (&value != values.data()) to.put(',');
    append_csv_value(to, value);
  }
  if (to.size() == start) to.append("\"\"");  // readers skip an empty line
}

void RowFormat::append_csv_value(Buffer& to, Value value) {
  if (value.is(Type::text)) return append_csv_text(to, value.content());
  if (!value.has_content()) return append_plain(to, value);
  scratch_.clear();
  append_as_json_without_quotes(scratch_, value);
  append_csv_text(to, scratch_.view());
}

void RowFormat::append_csv_text(Buffer& to, std::string_view text) {
  const bool escaped = escapes_formulas_ && looks_like_formula(text);
  if (!escaped && !text.empty() && !needs_quotes(text)) return to.append(text);

  if (escaped && !std::exchange(has_escaped_, true))
    notice_ = fmt::format(R"(text that a spreadsheet would run as a formula, such as {}, is written with ' before it; )"
                          R"(set "formulas": "keep" to write it unchanged)",
                          preview(text));
  to.append(escaped ? "\"'" : "\"");
  for (size_t quote = 0; (quote = text.find('"')) != std::string_view::npos; text.remove_prefix(quote + 1)) {
    to.append(text.substr(0, quote + 1));
    to.put('"');
  }
  to.append(text);
  to.put('"');
}

}  // namespace stormlite
