#include "runtime/components/records/format.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include "runtime/components/records/csv_header.hpp"
#include "runtime/components/records/preamble.hpp"
#include "runtime/tuple/json_reader.hpp"

namespace stormlite::records {
namespace {

Syntax syntax_of(const Options& options) {
  const std::string name = options.text("format");
  return name == "csv" ? Syntax::csv : name == "jsonl" ? Syntax::jsonl : Syntax::lines;
}

// The members of the sample's objects, in order of appearance.
std::vector<std::string> members_in(std::string_view text, char line_end) {
  std::vector<std::string> names;
  std::set<std::string, std::less<>> seen;
  JsonReader reader;
  while (!text.empty()) {
    const size_t length = std::min(text.find(line_end), text.size() - 1) + 1;
    try {
      TupleBuilder record;
      reader.read(text.substr(0, length), record);
      for_each_member(record.view()[0], [&](std::string_view name, Value /*value*/) {
        if (seen.emplace(name).second) names.emplace_back(name);
      });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it becomes a dead letter when it is read
    }
    text.remove_prefix(length);
  }
  return names;
}

std::vector<std::string> json_fields(const Format& format, std::string_view text, char line_end) {
  std::vector<std::string> members = members_in(text, line_end);
  const std::string_view first = trimmed(without_carriage_return(text.substr(0, text.find(line_end))));
  if (first == "[" || first.starts_with("[{"))
    throw Error("it is a JSON list, not one object a line; convert it with: jq -c '.[]'");
  if (first == "{") throw Error("its objects take several lines each; convert it with: jq -c .");
  if (format.takes_all) return members;
  for (const std::string& field : format.fields)
    if (const auto member = find_name(members, field); member && members[*member] != field)
      throw Error(fmt::format(R"(it has no field "{}"; write "{}" in "outputs")", field, members[*member]));
  return format.fields;
}

std::vector<std::string> sampled_fields(Format format, const Sample& sample) {
  const Opening opening = *read_opening(format, sample.text, true);
  const std::string_view text = std::string_view(sample.text).substr(opening.bytes);
  if (format.syntax == Syntax::jsonl) return json_fields(format, text, opening.line_end);
  if (format.syntax == Syntax::csv) {
    if (format.takes_all) format.fields = guess_columns(format, text, opening.line_end, sample.whole);
    find_header(format, text, opening.line_end, sample.whole);
  }
  return format.fields;
}

void check_options(const Proposal& proposal, const Format& format) {
  const Options& options = proposal.options;
  for (const char* option : {"delimiter", "header"})
    if (format.syntax != Syntax::csv && options.has(option))
      proposal.mistake(option, fmt::format(R"("{}" is for CSV; remove it, or set "format": "csv")", option));
  if (options.has("delimiter") && (format.delimiters.size() != 1 || format.delimiters.find_first_of("\"\r\n") == 0))
    throw Error(R"("delimiter" is one ASCII character other than a quote or a line end, such as ";" or "\t")");
  if (format.syntax != Syntax::lines && format.verbatim)
    proposal.mistake("verbatim", R"("verbatim" is for "format": "lines"; remove it)");
  if (format.syntax == Syntax::lines && format.fields.size() != 1)
    proposal.mistake("outputs", R"(a line is one field; for several, set "format" to "jsonl" or "csv")");
  if (!format.has_header && format.takes_all) throw Error(R"(with "header": false, name the columns in "outputs")");
}

}  // namespace

Format::Format(const Options& options, std::vector<std::string> described)
    : syntax(syntax_of(options)),
      fields(options.has("outputs") ? options.texts("outputs") : std::move(described)),
      takes_all(!options.has("outputs")),
      delimiters(options.has("delimiter") ? options.text("delimiter") : ",;\t|"),
      has_header(!options.has("header") || options.boolean("header")),
      verbatim(options.boolean("verbatim")),
      encoding(encoding_of(options)) {}

std::string encoding_of(const Options& options) {
  std::string name = options.has("encoding") ? options.text("encoding") : "";
  return strcasecmp(name.c_str(), "utf-8") == 0 || strcasecmp(name.c_str(), "utf8") == 0 ? "" : name;
}

std::vector<OptionSpec> with_format_options(std::vector<OptionSpec> own, bool with_csv) {
  std::vector<std::string> formats{"lines", "jsonl"};
  if (with_csv) formats.emplace_back("csv");
  own.push_back({.name = "format",
                 .kind = OptionKind::text,
                 .help = "What a record is. \"lines\" emits the field \"line\"",
                 .default_json = "\"lines\"",
                 .choices = formats});
  own.push_back({"outputs", OptionKind::texts, "The fields to take from each record; \"user.id\" is a nested one"});
  own.push_back({"verbatim", OptionKind::boolean, "Keep a line's carriage return, and a byte-order mark", "false"});
  if (with_csv) {
    own.push_back({"delimiter", OptionKind::text, "CSV's separator, if not a comma, semicolon, tab or bar"});
    own.push_back({"header", OptionKind::boolean, "False if the CSV has none: \"outputs\" then names every column"});
  }
  return own;
}

Shape describe_records(const Proposal& proposal, const std::optional<Sample>& sample) {
  Format format(proposal.options, {});
  if (format.syntax == Syntax::lines && format.takes_all) format.fields = {"line"};
  check_options(proposal, format);
  try {
    if (sample) format.fields = sampled_fields(format, *sample);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", sample->name, error.what()));
  }
  if (format.fields.empty())
    throw Error(fmt::format(R"({}; list the fields in "outputs", like ["id", "name"])",
                            sample ? "found no record at the start of " + sample->name
                                   : "there is no record yet to learn the fields from"));
  return {.role = Role::spout,
          .streams = {{std::string(default_stream), format.fields}},
          .identity = {{"format", proposal.options.text("format")},
                       {"outputs", fmt::format("{}", fmt::join(format.fields, "\n"))}}};
}

}  // namespace stormlite::records
