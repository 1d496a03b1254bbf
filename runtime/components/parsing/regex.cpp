#include <fmt/core.h>
#include <re2/re2.h>
#include <simdjson.h>

#include "runtime/components/parsing/access_log.hpp"
#include "runtime/components/parsing/parser_bolt.hpp"

namespace stormlite {
namespace {

constexpr StreamId unmatched_lines{1};

// A compiled pattern or the preset, and which of its groups become fields of which type.
class Pattern {
 public:
  explicit Pattern(const Options& options) {
    if (options.has("pattern") == options.has("preset")) throw Error(R"(it needs either "pattern" or "preset")");
    Stream named;
    named.fields = options.has("pattern")
                       ? compile(options.text("pattern"))
                       : std::vector<std::string>(access_log_fields.begin(), access_log_fields.end());

    std::vector<Type> types(named.fields.size(), Type::text);
    if (options.has("preset")) types[named.position_of("status")] = types[named.position_of("bytes")] = Type::integer;
    for (const auto& [name, type] : named_texts(options, "types")) types[named.position_of(name)] = type_called(type);

    fields = options.has("outputs") ? options.texts("outputs") : named.fields;
    for (const std::string& name : fields) {
      const size_t position = named.position_of(name);
      groups_.push_back({regex_ ? regex_->NamedCapturingGroups().at(name) : position, types[position]});
      matches_.resize(std::max(matches_.size(), groups_.back().number + 1));
    }
  }

  // Fills the start of `row`. Throws Reject if a group is not of its type.
  bool match(std::string_view text, std::span<Value> row) {
    if (!regex_) {
      const std::optional<AccessLogParts> parts = split_access_log(text);
      if (parts) fill(row, *parts);
      return parts.has_value();
    }
    const bool matches = regex_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, matches_.data(),
                                       static_cast<int>(matches_.size()));
    if (matches) fill(row, matches_);
    return matches;
  }

  std::vector<std::string> fields;

 private:
  struct Group {
    size_t number;
    Type type;
  };

  // Returns the names of the groups.
  std::vector<std::string> compile(const std::string& pattern) {
    if (!regex_.emplace(pattern, RE2::Quiet).ok())
      throw Error(
          fmt::format("the pattern is not in RE2's syntax, where a named group is (?P<name>...): {}", regex_->error()));
    std::vector<std::string> names;
    for (const auto& [number, name] : regex_->CapturingGroupNames()) names.push_back(name);
    if (names.empty()) throw Error("the pattern has no named group; write one like (?P<status>\\d+)");
    return names;
  }

  void fill(std::span<Value> row, const auto& parts) const {
    for (size_t i = 0; i < groups_.size(); ++i) {
      const auto part = parts[groups_[i].number];
      row[i] = part.data() == nullptr ? Value() : convert({part.data(), part.size()}, i);
    }
  }

  static Type type_called(std::string_view name) {
    if (name == "text") return Type::text;
    if (name == "integer") return Type::integer;
    if (name == "number") return Type::real;
    throw Error(fmt::format("\"{}\" is not a type; the types are text, integer and number", name));
  }

  Value convert(std::string_view text, size_t position) const {
    const Type type = groups_[position].type;
    if (type == Type::text) return text;
    if (text.empty() || text == "-") return {};
    const std::optional<Value> number = parse_number(text);
    if (!number || (type == Type::integer && !number->is(type)))
      reject_field(fields[position], text, type == Type::integer ? "is not a 64-bit integer" : "is not a number");
    return *number;
  }

  std::optional<RE2> regex_;
  std::vector<Group> groups_;
  std::vector<re2::StringPiece> matches_;
};

class RegexBolt final : public ParserBolt {
 public:
  explicit RegexBolt(Context& context)
      : ParserBolt(context.info(), Pattern(context.info().options).fields.size()),
        pattern_(context.info().options),
        passes_unmatched_(has_subscriber(context.info(), unmatched_lines)) {}

  void execute(const Input& input, BoltOutput& out) override {
    const std::string_view text = text_of(input);
    if (pattern_.match(text, row)) {
      out.emit_values(StreamId::first, row);
    } else if (passes_unmatched_) {
      out.emit_tuple(unmatched_lines, input.values);
    } else if (!simdjson::validate_utf8(text)) {
      reject_field(field, text, R"(does not match the pattern, and is not UTF-8; set "encoding" on a file spout)");
    } else if (!text.empty()) {
      reject_field(field, text, "does not match the pattern; the stream \"unmatched\" can take such records");
    }
  }

 private:
  Pattern pattern_;
  const bool passes_unmatched_;
};

Shape describe_regex(const Proposal& proposal) {
  Shape shape = ParserBolt::shape(proposal, Pattern(proposal.options).fields);
  shape.streams.push_back({"unmatched", common_fields(proposal)});
  return shape;
}

const Registration regex_type({
    .name = "regex",
    .section = Section::bolts,
    .summary = "Takes a text apart by the named groups of a regular expression",
    .options = ParserBolt::options_with({
        {"pattern", OptionKind::text, "In RE2's syntax; each group (?P<name>...) is a field"},
        {.name = "preset",
         .kind = OptionKind::text,
         .help = "In place of a pattern: the access log of that server, in the common or the combined format",
         .choices = {"nginx", "apache"}},
        {"types", OptionKind::object, R"(The groups that are not text: {"status": "integer", "seconds": "number"})"},
        {"outputs", OptionKind::texts, "The groups to emit; by default all"},
    }),
    .describe = describe_regex,
    .create = construct<RegexBolt>,
});

}  // namespace
}  // namespace stormlite
