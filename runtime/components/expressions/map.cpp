#include "runtime/components/expressions/expression.hpp"

namespace stormlite {
namespace {

class MapBolt final : public Bolt {
 public:
  explicit MapBolt(Context& context) : MapBolt(context.info(), context.info().streams.front().fields) {}

  static Shape shape(const Proposal& proposal) {
    const bool chooses = proposal.options.has("outputs");
    std::vector<std::string> fields = chooses ? proposal.options.texts("outputs") : common_fields(proposal);
    for (const auto& [name, source] : named_texts(proposal.options, "set")) {
      check_option(proposal, "set", [&] { Expression(source, proposal.inputs); });
      if (std::ranges::count(fields, name) > 0) continue;
      if (chooses) proposal.mistake("outputs", "\"" + name + "\" is set, but is not among the outputs; add it");
      fields.push_back(name);
    }
    check_option(proposal, "outputs", [&] {
      const FieldPicker trial(proposal.inputs, copied(fields, proposal.options));
      require_distinct(fields);
    });
    return {.streams = {{std::string(default_stream), fields}}};
  }

  void execute(const Input& input, BoltOutput& out) override {
    auto copy = copies_(input).begin();
    row_.clear();
    for (const std::unique_ptr<Expression>& column : columns_)
      column ? column->add_result(input, row_) : row_.add(*copy++);
    out.emit_tuple(StreamId::first, row_.view());
  }

 private:
  MapBolt(const TaskInfo& info, const std::vector<std::string>& fields)
      : copies_(info.inputs, copied(fields, info.options)), columns_(fields.size()) {
    for (const auto& [name, source] : named_texts(info.options, "set"))
      columns_[info.streams.front().position_of(name)] = std::make_unique<Expression>(source, info.inputs);
  }

  static std::vector<std::string> copied(std::vector<std::string> fields, const Options& options) {
    for (const auto& [name, source] : named_texts(options, "set")) std::erase(fields, name);
    return fields;
  }

  FieldPicker copies_;
  std::vector<std::unique_ptr<Expression>> columns_;  // null where a field is copied
  TupleBuilder row_;
};

const Registration registration({
    .name = "map",
    .section = Section::bolts,
    .summary = "Adds, replaces, renames and drops fields",
    .options = {{"set", OptionKind::object, R"(Expressions over the input by field name, like {"kb": "bytes / 1024"})"},
                {"outputs", OptionKind::texts, "The fields to emit, in order; by default the input's, then the new"}},
    .describe = MapBolt::shape,
    .create = construct<MapBolt>,
});

}  // namespace
}  // namespace stormlite
