#include <array>

#include "runtime/sdk/bolt.hpp"
#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/fields.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

constexpr size_t block_bytes = 64;

// A bit for each byte of the block that belongs to a word. Finding the words' edges from these bits takes no branch
// for each byte, and a mispredicted branch costs more than all the rest of a word's handling.
uint64_t word_bits(std::string_view block) {
  std::array<char, block_bytes> bytes;
  if (block.size() < block_bytes) bytes.fill(' ');
  std::memcpy(bytes.data(), block.data(), std::min(block.size(), block_bytes));
  std::array<char, block_bytes> in_word;
  for (size_t i = 0; i < block_bytes; ++i)
    in_word[i] = static_cast<char>((bytes[i] != ' ') & (static_cast<uint8_t>(bytes[i] - '\t') > '\r' - '\t'));
  uint64_t bits = 0;
  constexpr uint64_t gather_low_bits = 0x0102040810204080;
  for (size_t i = 0; i < block_bytes; i += 8) bits |= (load<uint64_t>(&in_word[i]) * gather_low_bits >> 56) << i;
  return bits;
}

size_t field_to_split(const Options& options, const Stream& input) {
  if (options.has("field")) return input.position_of(options.text("field"));
  if (input.fields.empty()) throw Error("its input has no field to split");
  return 0;
}

class Split final : public Bolt {
 public:
  explicit Split(Context& context) : inputs_(context.info().inputs) {
    for (const InputStream& input : inputs_) fields_.push_back(field_to_split(context.info().options, input));
  }

  void execute(const Input& input, BoltOutput& out) override {
    const Value value = input.values[fields_[input.stream]];
    if (!value.is(Type::text))
      throw Reject("the field \"" + inputs_[input.stream].fields[fields_[input.stream]] +
                   "\" is not text: " + preview(value));
    const std::string_view text = value.content();

    size_t start = 0;
    uint64_t inside = 0;  // 1 if the block before ended within a word
    for (size_t at = 0; at <= text.size(); at += block_bytes) {
      const uint64_t word = word_bits(text.substr(at));
      const uint64_t after_word = word << 1 | inside;
      uint64_t starts = word & ~after_word;
      for (uint64_t ends = ~word & after_word; ends != 0; ends &= ends - 1) {
        if (std::exchange(inside, 0) == 0) start = at + std::countr_zero(std::exchange(starts, starts & (starts - 1)));
        out.emit(std::string_view(text.begin() + start, text.begin() + at + std::countr_zero(ends)));
      }
      if (starts != 0) start = at + std::countr_zero(starts);
      inside = word >> (block_bytes - 1);
    }
  }

 private:
  const std::vector<InputStream>& inputs_;
  std::vector<size_t> fields_;
};

Shape describe_split(const Proposal& proposal) {
  for (const InputStream& input : proposal.inputs)
    check_option(proposal, "field", [&] { field_to_split(proposal.options, input); });
  return {.streams = {{std::string(default_stream), {"word"}}}};
}

const Registration split_type({
    .name = "split",
    .section = Section::bolts,
    .summary = "Splits text at ASCII white space, and emits each `word`",
    .options = {{.name = "field", .kind = OptionKind::text, .help = "The field to split. Without it, the first"}},
    .describe = describe_split,
    .create = construct<Split>,
});

}  // namespace
}  // namespace stormlite
