#include "runtime/components/aggregation/summary.hpp"

#include <cmath>

namespace stormlite {
namespace {

void add_one(Total& total, Value value, Time /*time*/) { total.add(value); }

template <bool Greatest>
void add_one(Extreme<Greatest>& extreme, Value value, Time /*time*/) {
  extreme.merge({value});
}

template <bool Last>
void add_one(Pick<Last>& pick, Value value, Time time) {
  if (!pick.yields_to(time)) return;
  pick.time = time;
  pick.encoded.resize(value.encoded_size());
  value.encode(pick.encoded.data());
}

}  // namespace

// Neumaier's compensated summation.
void Total::add_real(double number) {
  const double sum = reals + number;
  rounding += std::abs(reals) >= std::abs(number) ? (reals - sum) + number : (number - sum) + reals;
  reals = sum;
  has_reals = true;
}

void Total::merge(const Total& other) {
  integers += other.integers;
  count += other.count;
  if (other.has_reals) add_real(other.reals);
  rounding += other.rounding;
}

long double Total::sum() const {
  return std::isfinite(reals) ? static_cast<long double>(integers) + (reals + rounding) : reals;
}

void Total::pack(TupleBuilder& to) const {
  for (const Value value : {Value(count), Value(static_cast<int64_t>(integers >> 64)),
                            Value(static_cast<uint64_t>(integers)), Value(has_reals)})
    to.add(value);
  if (!has_reals) return;
  to.add(reals);
  to.add(rounding);
}

Total Total::unpack(Reader& from) {
  Total total{.count = Value::decode(from).integer()};
  total.integers = Int128{Value::decode(from).integer()} << 64;
  total.integers |= static_cast<uint64_t>(Value::decode(from).integer());
  total.has_reals = Value::decode(from).boolean();
  if (!total.has_reals) return total;
  total.reals = Value::decode(from).real();
  total.rounding = Value::decode(from).real();
  return total;
}

void add_to_cell(Cell& cell, Value value, Time time) {
  std::visit([&](auto& kind) { add_one(kind, value, time); }, cell);
}

void Summary::merge(const Summary& other) {
  if (other.records == 0) return;
  if (std::exchange(records, records + other.records) == 0) {
    cells = other.cells;
    return;
  }
  for (size_t i = 0; i < cells.size(); ++i)
    std::visit([&]<class Kind>(Kind& kind) { kind.merge(std::get<Kind>(other.cells[i])); }, cells[i]);
}

}  // namespace stormlite
