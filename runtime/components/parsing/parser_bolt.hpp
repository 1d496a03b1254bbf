#pragma once

#include "runtime/sdk/fields.hpp"

namespace stormlite {

// A bolt that takes one field of text apart. It emits the parts, then the input fields that it was asked to keep.
class ParserBolt : public Bolt {
 public:
  // `own`, and the options that all parsers have.
  static std::vector<OptionSpec> options_with(std::vector<OptionSpec> own);
  static Shape shape(const Proposal& proposal, std::vector<std::string> parts);

 protected:
  ParserBolt(const TaskInfo& info, size_t parts);

  // Throws Reject if the field is not text.
  std::string_view text_of(const Input& input) {
    const std::span<const Value> fields = picker_(input);
    std::ranges::copy(fields.subspan(1), row.end() - (fields.size() - 1));
    if (!fields[0].is(Type::text) && !fields[0].is(Type::bytes)) [[unlikely]]
      reject_field(field, fields[0], "is not text");
    return fields[0].content();
  }

  const std::string field;
  std::vector<Value> row;  // what is emitted; text_of() fills in the kept fields

 private:
  FieldPicker picker_;
};

}  // namespace stormlite
