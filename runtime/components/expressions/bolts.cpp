// filter, map and route.
#include <deque>

#include "runtime/components/expressions/expression.hpp"

namespace stormlite {
namespace {

void check_expression(const Proposal& proposal, std::string_view option, const std::string& source) {
  check_option(proposal, option, [&] { Expression(source, proposal.inputs); });
}

Shape passing_on(const Proposal& proposal) {
  return {.streams = {{std::string(default_stream), common_fields(proposal.inputs)}}};
}

class FilterBolt final : public Bolt {
 public:
  explicit FilterBolt(Context& context) : where_(context.info().options.text("where"), context.info().inputs) {}

  static Shape shape(const Proposal& proposal) {
    check_expression(proposal, "where", proposal.options.text("where"));
    return passing_on(proposal);
  }

  void execute(const Input& input, BoltOutput& out) override {
    if (where_.holds_for(input)) out.emit_tuple(StreamId::first, input.values);
  }

 private:
  Expression where_;
};

const Registration filter_type({
    .name = "filter",
    .section = Section::bolts,
    .summary = "Passes on the tuples for which an expression holds",
    .options = {{.name = "where", .kind = OptionKind::text, .help = "Like \"status >= 400\"", .required = true}},
    .describe = FilterBolt::shape,
    .create = construct<FilterBolt>,
});

class RouteBolt final : public Bolt {
 public:
  explicit RouteBolt(Context& context) {
    for (const auto& [stream, condition] : named_texts(context.info().options, "routes"))
      conditions_.emplace_back(condition, context.info().inputs);
  }

  static Shape shape(const Proposal& proposal) {
    Shape shape = passing_on(proposal);
    for (const auto& [stream, condition] : named_texts(proposal.options, "routes")) {
      if (stream == default_stream)
        proposal.mistake("routes", "\"default\" is the stream for tuples that match no route; choose another name");
      else
        shape.streams.push_back({stream, shape.streams.front().fields});
      check_expression(proposal, "routes", condition);
    }
    return shape;
  }

  void execute(const Input& input, BoltOutput& out) override {
    // Nothing is emitted until no condition can reject the tuple.
    matches_.clear();
    for (size_t route = 0; route < conditions_.size(); ++route)
      if (conditions_[route].holds_for(input)) matches_.push_back(static_cast<StreamId>(route + 1));
    if (matches_.empty()) matches_.push_back(StreamId::first);
    for (const StreamId stream : matches_) out.emit_tuple(stream, input.values);
  }

 private:
  std::deque<Expression> conditions_;
  std::vector<StreamId> matches_;
};

const Registration route_type({
    .name = "route",
    .section = Section::bolts,
    .summary = "Sends a tuple to each stream whose expression holds, and to the default stream if none does",
    .options = {{.name = "routes",
                 .kind = OptionKind::object,
                 .help = R"(Conditions by stream name, like {"errors": "status >= 500"})",
                 .required = true}},
    .describe = RouteBolt::shape,
    .create = construct<RouteBolt>,
});

class MapBolt final : public Bolt {
 public:
  explicit MapBolt(Context& context) : MapBolt(context.info(), context.info().streams.front().fields) {}

  static Shape shape(const Proposal& proposal) {
    const bool chooses = proposal.options.has("outputs");
    std::vector<std::string> fields = chooses ? proposal.options.texts("outputs") : common_fields(proposal.inputs);
    for (const auto& [name, source] : named_texts(proposal.options, "set")) {
      check_expression(proposal, "set", source);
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

const Registration map_type({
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
