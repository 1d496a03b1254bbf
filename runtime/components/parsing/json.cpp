#include <fmt/core.h>

#include "runtime/components/parsing/parser_bolt.hpp"
#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

struct JsonOutputs {
  explicit JsonOutputs(const Options& options) {
    if (options.value("outputs").is(Type::object)) {
      for (const auto& [name, path] : named_texts(options, "outputs")) {
        fields.fields.push_back(name);
        paths.push_back(path);
      }
    } else {
      fields.fields = paths = options.texts("outputs");
    }
    if (paths.empty()) throw Error(R"("outputs" is empty; list the fields to take, like ["time", "user.id"])");
  }

  Stream fields;
  std::vector<std::string> paths;
};

class JsonBolt final : public ParserBolt {
 public:
  explicit JsonBolt(Context& context) : JsonBolt(context.info(), JsonOutputs(context.info().options)) {}

  void execute(const Input& input, BoltOutput& out) override {
    const std::string_view text = text_of(input);
    try {
      const std::span<const Value> values = reader_.read(text);
      for (size_t i = 0; i < values.size(); ++i) {
        if (values[i].is(Type::null) && !optional_[i] && !reader_.found(i)) reject_missing(paths_[i], text);
        row[i] = values[i];
      }
    } catch (const Error& error) {
      // Files often have blank lines, and they hold nothing to lose.
      if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
      throw Reject(error.what());
    }
    out.emit_values(StreamId::first, row);
  }

 private:
  JsonBolt(const TaskInfo& info, const JsonOutputs& outputs)
      : ParserBolt(info, outputs.paths.size()), paths_(outputs.paths), reader_(paths_), optional_(paths_.size()) {
    for (const size_t position : outputs.fields.positions_of(info.options.texts("optional")))
      optional_[position] = true;
  }

  [[noreturn]] static void reject_missing(std::string_view path, std::string_view text) {
    const bool is_json_path = path.starts_with("$.") || path.ends_with(']');
    throw Error(fmt::format(
        R"(the field "{}" is missing from {}; {})", path, preview(text),
        is_json_path ? R"(a path is written like "user.tags.0")" : R"(list it under "optional" to get null instead)"));
  }

  const std::vector<std::string> paths_;
  JsonFieldReader reader_;
  std::vector<bool> optional_;
};

Shape describe_json(const Proposal& proposal) {
  const JsonOutputs outputs(proposal.options);
  check_option(proposal, "optional", [&] { outputs.fields.positions_of(proposal.options.texts("optional")); });
  return ParserBolt::shape(proposal, outputs.fields.fields);
}

const Registration json_type({
    .name = "json",
    .section = Section::bolts,
    .summary = "Takes fields out of a JSON object",
    .options = ParserBolt::options_with({
        {.name = "outputs",
         .kind = OptionKind::any,
         .help = R"(The fields to take: ["status", "user.id"], or by new names: {"user": "user.id"})",
         .required = true},
        {"optional", OptionKind::texts,
         "The outputs that are null when missing; a record that lacks another is rejected"},
    }),
    .describe = describe_json,
    .create = construct<JsonBolt>,
});

}  // namespace
}  // namespace stormlite
