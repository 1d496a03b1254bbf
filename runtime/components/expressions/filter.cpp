#include "runtime/components/expressions/expression.hpp"

namespace stormlite {
namespace {

class FilterBolt final : public Bolt {
 public:
  explicit FilterBolt(Context& context) : where_(context.info().options.text("where"), context.info().inputs) {}

  static Shape shape(const Proposal& proposal) {
    check_option(proposal, "where", [&] { Expression(proposal.options.text("where"), proposal.inputs); });
    return pass_on_shape(proposal);
  }

  void execute(const Input& input, BoltOutput& out) override {
    if (where_.holds_for(input)) out.emit_tuple(StreamId::first, input.values);
  }

 private:
  Expression where_;
};

const Registration registration({
    .name = "filter",
    .section = Section::bolts,
    .summary = "Passes on the tuples for which an expression holds",
    .options = {{.name = "where", .kind = OptionKind::text, .help = "Like \"status >= 400\"", .required = true}},
    .describe = FilterBolt::shape,
    .create = construct<FilterBolt>,
});

}  // namespace
}  // namespace stormlite
