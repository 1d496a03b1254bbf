// For the benchmark: `count` as Storm would run it, acked but at least once. It looks keys up just as the built-in
// does, so the two differ only by what exactness takes: staging, verdicts and checkpoints.
#include "runtime/sdk/bolt.hpp"
#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/state_table.hpp"

namespace stormlite {
namespace {

class PlainCount final : public Bolt {
 public:
  explicit PlainCount(Context& context) : counts_(context, "counts", 1) {}

  void execute(const Input& input, BoltOutput& out) override {
    batch_.add(input.values);
    if (batch_.full()) poll(out);
  }

  void poll(BoltOutput& /*out*/) override {
    counts_.find_or_add_each(batch_, [&](const auto& entry) { ++counts_.change(entry); });
  }

  bool finish(BoltOutput& out) override {
    for (size_t slot = 0; slot < counts_.slot_count(); ++slot)
      out.emit(counts_.at_slot(slot)->key()[0], counts_.at_slot(slot)->value());
    return true;
  }

 private:
  KeyBatch batch_;
  StateTable<int64_t> counts_;
};

const Registration plain_count_type({
    .name = "plain_count",
    .section = Section::bolts,
    .summary = "Counts words, at least once.",
    .describe = [](const Proposal& /*proposal*/) { return Shape{.streams = {{"default", {"word", "count"}}}}; },
    .create = construct<PlainCount>,
});

}  // namespace
}  // namespace stormlite
