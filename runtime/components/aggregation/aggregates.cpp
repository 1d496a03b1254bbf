#include "runtime/components/aggregation/aggregates.hpp"

#include <cmath>

#include <fmt/format.h>
#include <re2/re2.h>

namespace stormlite {
namespace {

constexpr int64_t most_in_a_top = 10'000;
constexpr int64_t millionths = 1'000'000;

// Rounding keeps the order of numbers, so a percentile of the rounded ones is the rounded percentile. It leaves at
// most 900 values for each power of ten to be counted.
double to_three_digits(double number) {
  const double size = std::abs(number);
  if (size < 1e-300 || size > 1e300) return number + 0.0;
  static const auto powers_of_ten = [] {
    std::array<double, 304> powers{};
    for (size_t i = 0; i < powers.size(); ++i) powers[i] = std::pow(10.0, i);
    return powers;
  }();
  const auto shift = static_cast<int>(2 - std::floor(std::log10(size)));
  const double scale = powers_of_ten[std::abs(shift)];
  return shift >= 0 ? std::round(number * scale) / scale : std::round(number / scale) * scale;
}

// Any fixed order would do to break ties, but numbers and texts should look sorted.
bool comes_before(Value a, Value b) {
  if (a.type() != b.type()) return a.type() < b.type();
  if (a.has_content()) return a.content() < b.content();
  return a.is(Type::real) ? a.real() < b.real() : static_cast<int64_t>(a.bits()) < static_cast<int64_t>(b.bits());
}

void add_encoded(std::string_view encoded, TupleBuilder& to) {
  encoded.empty() ? to.add({}) : to.add_all(TupleView(encoded));
}

}  // namespace

OptionSpec Aggregates::option() {
  return {"aggregates", OptionKind::object,
          R"re(By field name, like {"n": "count()", "total": "sum(bytes)"}; also min, max, mean, first, last, )re"
          "distinct, median, percentile(field, 99.9), p99 and top(field, 10)",
          R"re({"count": "count()"})re"};
}

void Aggregates::add_to_shape(const Proposal& proposal, Shape& shape) {
  std::vector<std::string>& fields = shape.streams.front().fields;
  for (const auto& [name, call] : named_texts(proposal.options, "aggregates")) {
    fields.push_back(name);
    shape.identity["aggregates"] += call + ";";
  }
  check_option(proposal, "aggregates", [&] {
    const Aggregates trial(proposal.options, proposal.inputs);
    require_distinct(fields);
  });
}

Aggregates::Aggregates(const Options& options, const std::vector<InputStream>& inputs)
    : picker_(inputs, plan(options, inputs.at(0))) {}

std::vector<std::string> Aggregates::plan(const Options& options, const Stream& input) {
  for (const auto& [name, call] : named_texts(options, "aggregates")) columns_.push_back(plan_column(name, call));
  for (const std::string& field : operand_fields_)
    if (std::ranges::count(input.fields, field) == 0 && field.find_first_of("+*/([<>=") != std::string::npos)
      throw Error(fmt::format("\"{}\" is not the bare name of a field; a map before this bolt can compute one", field));
  return operand_fields_;
}

Aggregates::Column Aggregates::plan_column(const std::string& name, const std::string& call) {
  static const RE2 syntax(R"(\s*([A-Za-z_]+)([\d.]*)\s*\(\s*(.*?)\s*(?:,\s*([-\d.]+)\s*)?\)\s*)");
  std::string function;
  std::string suffix;
  std::string field;
  std::string argument;
  RE2::FullMatch(call, syntax, &function, &suffix, &field, &argument);
  std::ranges::transform(function, function.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto refuse = [&](std::string_view advice) { return Error(fmt::format("\"{}\": {}", call, advice)); };
  const auto in_cell = [&](Function kind, Cell cell, Form form) {
    empty_cells_.push_back(std::move(cell));
    cell_operands_.push_back(operand(field, form));
    return Column{name, kind, empty_cells_.size() - 1};
  };
  const auto in_tally = [&](Function kind, Form form, int64_t parameter) {
    const size_t used = operand(field, form);
    const size_t place = std::ranges::find(tally_operands_, used) - tally_operands_.begin();
    if (place == tally_operands_.size()) tally_operands_.push_back(used);
    return Column{name, kind, place, parameter};
  };
  const auto percentile = [&](std::string_view text) {
    const double percent = parse_number(text).value_or(-1).number();
    if (percent < 0 || percent > 100) throw refuse("write a percentage from 0 to 100, like percentile(seconds, 99.9)");
    return in_tally(Function::percentile, Form::rounded_number, std::llround(percent * (millionths / 100.0)));
  };

  if (function == "p" && argument.empty()) return percentile(suffix);
  function += suffix;
  if (function == "percentile" && argument.starts_with("0."))
    throw refuse(fmt::format("it takes a percentage, like 95; if you do mean {0}%, write p{0}({1})", argument, field));
  if (function == "percentile") return percentile(argument);
  if (function == "top") {
    const Value count = parse_number(argument).value_or(0);
    if (!count.is(Type::integer) || count.integer() < 1 || count.integer() > most_in_a_top)
      throw refuse(fmt::format("say how many, from 1 to {}, like top(word, 10)", most_in_a_top));
    return in_tally(Function::top, Form::as_it_is, count.integer());
  }
  if (!argument.empty()) throw refuse("only percentile and top take a number after the field");
  if (function == "count" && (field.empty() || field == "*")) return {name, Function::records};
  if (function == "count" && (field.starts_with("distinct ") || field.starts_with("DISTINCT ")))
    throw refuse(fmt::format("write distinct({})", field.substr(field.find(' ') + 1)));
  if (function == "count") return in_cell(Function::count, Total(), Form::as_it_is);
  if (function == "sum") return in_cell(Function::sum, Total(), Form::number);
  if (function == "mean" || function == "avg") return in_cell(Function::mean, Total(), Form::number);
  if (function == "min") return in_cell(Function::min, Extreme<false>(), Form::number);
  if (function == "max") return in_cell(Function::max, Extreme<true>(), Form::number);
  if (function == "first") return in_cell(Function::first, Pick<false>(), Form::as_it_is);
  if (function == "last") return in_cell(Function::last, Pick<true>(), Form::as_it_is);
  if (function == "distinct") return in_tally(Function::distinct, Form::as_it_is, 0);
  if (function == "median") return percentile("50");
  throw refuse(
      "write count() or one of count, sum, min, max, mean, first, last, distinct, median, percentile, p99 and top "
      "around a field's name, like sum(bytes); a map before this bolt can compute that field");
}

size_t Aggregates::operand(const std::string& field, Form form) {
  for (size_t i = 0; i < operands_.size(); ++i)
    if (operand_fields_[i] == field && operands_[i].form == form) return i;
  operand_fields_.push_back(field);
  operands_.push_back({form});
  return operands_.size() - 1;
}

void Aggregates::read_operands(const Input& input) {
  const std::span<const Value> values = picker_(input);
  for (size_t i = 0; i < values.size(); ++i) {
    auto& [form, value] = operands_[i];
    value = values[i];
    if (form == Form::as_it_is || value.is(Type::null)) continue;
    if (value.is(Type::text)) {
      // An empty cell is how a CSV file says null.
      value = value.content().empty() ? Value() : parse_number(value.content()).value_or(value);
      if (value.is(Type::null)) continue;
    }
    if (!value.is(Type::integer) && !(value.is(Type::real) && std::isfinite(value.real())))
      reject_field(operand_fields_[i], value, "is not a number written like 1234.5 and within 64 bits");
    if (form == Form::rounded_number) value = to_three_digits(value.number());
  }
}

void Aggregates::add_results(const Summary& summary, const Tallies& tallies, TupleBuilder& to, Context& context) {
  for (const Column& column : columns_) {
    const auto cell = [&]() -> const Cell& { return summary.cells[column.place]; };
    if (column.function == Function::top || column.function == Function::percentile) {
      items_.clear();
      tallies.list(column.place, items_);
    }
    switch (column.function) {
      case Function::records: to.add(summary.records); break;
      case Function::count: to.add(std::get<Total>(cell()).count); break;
      case Function::sum:
      case Function::mean: add_sum(column, std::get<Total>(cell()), to, context); break;
      case Function::min: to.add(std::get<Extreme<false>>(cell()).number); break;
      case Function::max: to.add(std::get<Extreme<true>>(cell()).number); break;
      case Function::first: add_encoded(std::get<Pick<false>>(cell()).encoded, to); break;
      case Function::last: add_encoded(std::get<Pick<true>>(cell()).encoded, to); break;
      case Function::distinct: to.add(tallies.size(column.place)); break;
      case Function::top: add_top(column, to); break;
      case Function::percentile: add_percentile(column, to); break;
    }
  }
}

void Aggregates::add_sum(const Column& column, const Total& total, TupleBuilder& to, Context& context) {
  if (total.count == 0) return to.add({});
  if (column.function == Function::mean) return to.add(static_cast<double>(total.sum() / total.count));
  if (total.has_reals) return to.add(static_cast<double>(total.sum()));
  if (total.integers >= INT64_MIN && total.integers <= INT64_MAX) return to.add(static_cast<int64_t>(total.integers));
  const std::string digits = fmt::format("{}", total.integers);
  if (!std::exchange(reported_overflow_, true))
    context.report("overflow", fmt::format("the sum \"{}\" is {}, which is beyond 64 bits, so it is emitted as text",
                                           column.name, digits));
  to.add(digits);
}

void Aggregates::add_top(const Column& column, TupleBuilder& to) {
  const auto end = items_.begin() + std::min<int64_t>(column.parameter, std::ssize(items_));
  std::partial_sort(items_.begin(), end, items_.end(), [](const Tallies::Item& a, const Tallies::Item& b) {
    return a.count != b.count ? a.count > b.count : comes_before(a.value, b.value);
  });
  to.open_list();
  for (const auto& [value, count] : std::span(items_.begin(), end)) {
    to.open_object();
    for (const Value part : {Value("value"), value, Value("count"), Value(count)}) to.add(part);
    to.close();
  }
  to.close();
}

// By nearest rank: the least value that the wanted share of the values does not exceed.
void Aggregates::add_percentile(const Column& column, TupleBuilder& to) {
  std::ranges::sort(items_, {}, [](const Tallies::Item& item) { return item.value.real(); });
  Int128 wanted = 0;
  for (const Tallies::Item& item : items_) wanted += Int128{item.count} * column.parameter;
  for (const Tallies::Item& item : items_) {
    wanted -= Int128{item.count} * millionths;
    if (wanted <= 0) return to.add(item.value);
  }
  to.add({});
}

}  // namespace stormlite
