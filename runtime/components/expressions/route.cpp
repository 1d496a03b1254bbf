#include <deque>

#include "runtime/components/expressions/expression.hpp"

namespace stormlite {
namespace {

class RouteBolt final : public Bolt {
 public:
  explicit RouteBolt(Context& context) {
    for (const auto& [stream, condition] : named_texts(context.info().options, "routes"))
      conditions_.emplace_back(condition, context.info().inputs);
  }

  static Shape shape(const Proposal& proposal) {
    Shape shape = pass_on_shape(proposal);
    for (const auto& [stream, condition] : named_texts(proposal.options, "routes")) {
      if (stream == default_stream)
        proposal.mistake("routes", "\"default\" is the stream for tuples that match no route; choose another name");
      else
        shape.streams.push_back({stream, shape.streams.front().fields});
      check_option(proposal, "routes", [&] { Expression(condition, proposal.inputs); });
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

const Registration registration({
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

}  // namespace
}  // namespace stormlite
