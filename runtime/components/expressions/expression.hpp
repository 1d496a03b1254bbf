#pragma once

#include "runtime/components/expressions/sandbox.hpp"
#include "runtime/components/expressions/translate.hpp"
#include "runtime/sdk/fields.hpp"

namespace stormlite {

// A Lua expression over the fields of a bolt's inputs. A record on which it fails is rejected.
class Expression {
 public:
  // Throws Error if it does not compile, or names a field that an input lacks.
  Expression(std::string source, const std::vector<InputStream>& inputs);

  bool holds_for(const Input& input);
  void add_result(const Input& input, TupleBuilder& to);

 private:
  Translation compile(const Stream& input);
  [[noreturn]] void reject(const Error& error, std::span<const Value> arguments) const;

  const std::string source_;
  Sandbox sandbox_;
  const Translation translation_;
  FieldPicker arguments_;
};

}  // namespace stormlite
