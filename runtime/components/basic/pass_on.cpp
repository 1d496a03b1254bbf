#include "runtime/sdk/fields.hpp"

namespace stormlite {
namespace {

class Identity final : public Bolt {
 public:
  explicit Identity(Context& /*context*/) {}
  void execute(const Input& input, BoltOutput& out) override { out.emit_tuple(StreamId::first, input.values); }
};

class Discard final : public Bolt {
 public:
  explicit Discard(Context& /*context*/) {}
  void execute(const Input& /*input*/, BoltOutput& /*out*/) override {}
};

const Registration identity_type({.name = "identity",
                                  .section = Section::bolts,
                                  .summary = "Passes each tuple on",
                                  .describe = pass_on_shape,
                                  .create = construct<Identity>});

const Registration discard_type({.name = "discard",
                                 .section = Section::bolts,
                                 .summary = "Acks each tuple, and does nothing else",
                                 .describe = [](const Proposal& /*proposal*/) { return Shape{}; },
                                 .create = construct<Discard>});

}  // namespace
}  // namespace stormlite
