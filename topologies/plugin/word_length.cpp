#include "runtime/sdk/bolt.hpp"
#include "runtime/sdk/component_type.hpp"

namespace {

using namespace stormlite;

class WordLength final : public Bolt {
 public:
  explicit WordLength(Context& context) : at_least_(context.info().options.integer("at_least")) {}

  void execute(const Input& input, BoltOutput& out) override {
    const std::string_view word = input.values[0].text();
    if (word.size() >= at_least_) out.emit(word, word.size());
  }

 private:
  size_t at_least_;
};

const Registration registration({
    .name = "word_length",
    .section = Section::bolts,
    .summary = "Emits each word with its length in bytes.",
    .options = {{.name = "at_least",
                 .kind = OptionKind::integer,
                 .help = "Shorter words are left out.",
                 .default_json = "0",
                 .minimum = 0}},
    .describe = [](const Proposal&) { return Shape{.streams = {{"default", {"word", "length"}}}}; },
    .create = construct<WordLength>,
});

}  // namespace
