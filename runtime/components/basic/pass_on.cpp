#include "runtime/components/basic/pass_on.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/sdk/bolt.hpp"

namespace stormlite {

Shape pass_on_shape(const Proposal& proposal) {
  const InputStream& first = proposal.inputs.front();
  for (const InputStream& input : proposal.inputs)
    if (input.fields != first.fields)
      proposal.mistake("inputs", fmt::format("its inputs must have the same fields, but {} has [{}] and {} has [{}]",
                                             first.component, fmt::join(first.fields, ", "), input.component,
                                             fmt::join(input.fields, ", ")));
  return {.streams = {{std::string(default_stream), first.fields}}};
}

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
                                  .summary = "Passes each tuple on.",
                                  .describe = pass_on_shape,
                                  .create = construct<Identity>});

const Registration discard_type({.name = "discard",
                                 .section = Section::bolts,
                                 .summary = "Acks each tuple, and does nothing else.",
                                 .describe = [](const Proposal& /*proposal*/) { return Shape{}; },
                                 .create = construct<Discard>});

}  // namespace
}  // namespace stormlite
