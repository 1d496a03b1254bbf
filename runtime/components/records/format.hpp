#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite::records {

enum class Syntax : uint8_t { lines, jsonl, csv };

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// How a spout's bytes become tuples.
struct Format {
  // The fields are those of "outputs", or else `described`.
  Format(const Options& options, std::vector<std::string> described);
  explicit Format(const TaskInfo& task) : Format(task.options, task.streams.front().fields) {}

  Syntax syntax;
  std::vector<std::string> fields;
  bool takes_all;          // there is no "outputs", so a field that is not in `fields` must not go missing unseen
  std::string delimiters;  // those that a CSV header may use
  bool has_header;
  bool verbatim;
  std::string encoding;
};

// Empty for UTF-8.
std::string encoding_of(const Options& options);

// `own`, followed by the options that a Format is made from.
std::vector<OptionSpec> with_format_options(std::vector<OptionSpec> own, bool with_csv);

// The start of an input, for finding its fields.
struct Sample {
  std::string name;
  std::string text;
  bool whole;
};

// A spout's role, fields and identity, as far as they follow from the format options.
Shape describe_records(const Proposal& proposal, const std::optional<Sample>& sample = std::nullopt);

}  // namespace stormlite::records
