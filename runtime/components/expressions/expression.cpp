#include "runtime/components/expressions/expression.hpp"

#include <fmt/core.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite {

Expression::Expression(std::string source, const std::vector<InputStream>& inputs)
    : source_(std::move(source)), translation_(compile(inputs.at(0))), arguments_(inputs, translation_.parameters) {}

Translation Expression::compile(const Stream& input) {
  try {
    Translation translation = translate(source_, input, sandbox_.library());
    sandbox_.load(translation.lua);
    return translation;
  } catch (const Error& error) {
    throw Error(fmt::format("in `{}`: {}", source_, error.what()));
  }
}

bool Expression::holds_for(const Input& input) {
  const std::span<const Value> arguments = arguments_(input);
  try {
    return sandbox_.test(arguments);
  } catch (const Error& error) {
    reject(error, arguments);
  }
}

void Expression::add_result(const Input& input, TupleBuilder& to) {
  const std::span<const Value> arguments = arguments_(input);
  // Lua would turn bytes into text, and lose the nulls and the order of an object.
  if (translation_.only_a_field) return to.add(arguments[0]);
  try {
    sandbox_.evaluate(arguments, to);
  } catch (const Error& error) {
    reject(error, arguments);
  }
}

void Expression::reject(const Error& error, std::span<const Value> arguments) const {
  std::string fields;
  for (size_t i = 0; i < arguments.size(); ++i)
    fields += fmt::format("{} {} is {}", i == 0 ? " where" : " and", translation_.parameters[i], preview(arguments[i]));
  const std::string_view words = error.what();
  const auto mentions = [&](std::string_view word) { return words.find(word) != std::string_view::npos; };
  const bool lacks_number = mentions("number") || mentions("compare") || mentions("arithmetic") || mentions("bitwise");
  std::string advice;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (lacks_number && (arguments[i].is(Type::null) || arguments[i] == Value("")))
      advice = fmt::format("; (tonumber({}) or 0) gives a number a default", translation_.parameters[i]);
    else if (mentions("nil") && arguments[i].is(Type::null))
      advice = fmt::format("; ({} or '') gives text a default", translation_.parameters[i]);
  }
  throw Reject(fmt::format("`{}` fails{}: {}{}", source_, fields, error.what(), advice));
}

}  // namespace stormlite
