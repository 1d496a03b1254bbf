#pragma once

#include "runtime/components/aggregation/summary.hpp"
#include "runtime/sdk/fields.hpp"

namespace stormlite {

// How often each value occurs in a group: what distinct, top and the percentiles are worked out from.
class Tallies {
 public:
  struct Item {
    Value value;
    int64_t count;
  };

  virtual size_t size(size_t tally) const = 0;
  virtual void list(size_t tally, std::vector<Item>& to) const = 0;

 protected:
  ~Tallies() = default;
};

// The option "aggregates": what it takes from a record, and what it makes of a group.
class Aggregates {
 public:
  static OptionSpec option();
  // Checks the option, makes the shape depend on it, and adds its names to the first stream.
  static void add_to_shape(const Proposal& proposal, Shape& shape);

  // Throws Error.
  Aggregates(const Options& options, const std::vector<InputStream>& inputs);

  // Takes in a record's values for the next two calls. Throws Reject.
  void read(const Input& input) {
    if (!operands_.empty()) read_operands(input);
  }
  void add_to(Summary& summary, Time time) const {
    if (summary.records++ == 0) summary.cells = empty_cells_;
    for (size_t i = 0; i < cell_operands_.size(); ++i)
      if (const Value value = operands_[cell_operands_[i]].value; !value.is(Type::null))
        add_to_cell(summary.cells[i], value, time);
  }
  Value tallied(size_t tally) const { return operands_[tally_operands_[tally]].value; }
  size_t tally_count() const { return tally_operands_.size(); }

  void add_results(const Summary& summary, const Tallies& tallies, TupleBuilder& to, Context& context);

 private:
  enum class Function : uint8_t { records, count, sum, mean, min, max, first, last, distinct, top, percentile };
  enum class Form : uint8_t { as_it_is, number, rounded_number };
  struct Operand {
    Form form;
    Value value;
  };
  struct Column {
    std::string name;
    Function function;
    size_t place = 0;       // among the cells or the tallies
    int64_t parameter = 0;  // how many for top, and millionths for a percentile
  };

  std::vector<std::string> plan(const Options& options, const Stream& input);
  Column plan_column(const std::string& name, const std::string& call);
  size_t operand(const std::string& field, Form form);
  void read_operands(const Input& input);
  void add_sum(const Column& column, const Total& total, TupleBuilder& to, Context& context);
  void add_top(const Column& column, TupleBuilder& to);
  void add_percentile(const Column& column, TupleBuilder& to);

  std::vector<Column> columns_;
  std::vector<Operand> operands_;
  std::vector<std::string> operand_fields_;
  std::vector<Cell> empty_cells_;
  std::vector<size_t> cell_operands_;
  std::vector<size_t> tally_operands_;
  FieldPicker picker_;  // after all that plan() fills in
  std::vector<Tallies::Item> items_;
  bool reported_overflow_ = false;
};

}  // namespace stormlite
