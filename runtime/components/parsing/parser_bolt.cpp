#include "runtime/components/parsing/parser_bolt.hpp"

namespace stormlite {
namespace {

std::string text_field(const Options& options, const std::vector<InputStream>& inputs) {
  if (options.has("field")) return options.text("field");
  const std::vector<std::string>& fields = inputs.at(0).fields;
  if (fields.empty()) throw Error("its input has no fields");
  // A Kafka record begins with its topic.
  return std::ranges::count(fields, "value") > 0 ? "value" : fields.front();
}

std::vector<std::string> with_kept(std::vector<std::string> fields, const Options& options) {
  for (const std::string& kept : options.texts("keep")) fields.push_back(kept);
  return fields;
}

}  // namespace

std::vector<OptionSpec> ParserBolt::options_with(std::vector<OptionSpec> own) {
  own.push_back({"field", OptionKind::text, "The field to parse; by default \"value\", or else the first"});
  own.push_back({"keep", OptionKind::texts, "Input fields to pass on, after the parsed ones"});
  return own;
}

Shape ParserBolt::shape(const Proposal& proposal, std::vector<std::string> parts) {
  const std::vector<std::string> fields = with_kept(std::move(parts), proposal.options);
  check_option(proposal, "field",
               [&] { FieldPicker(proposal.inputs, {text_field(proposal.options, proposal.inputs)}); });
  check_option(proposal, "keep", [&] {
    const FieldPicker trial(proposal.inputs, proposal.options.texts("keep"));
    require_distinct(fields);
  });
  return {.streams = {{std::string(default_stream), fields}}};
}

ParserBolt::ParserBolt(const TaskInfo& info, size_t parts)
    : field(text_field(info.options, info.inputs)),
      row(parts + info.options.texts("keep").size()),
      picker_(info.inputs, with_kept({field}, info.options)) {}

}  // namespace stormlite
