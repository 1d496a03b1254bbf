// What is remembered of a group of records, for the aggregates that take a fixed space. Two summaries merge into the
// summary of both groups, which is how panes become windows and how sessions grow together.
#pragma once

#include <variant>

#include "runtime/components/aggregation/time_format.hpp"

namespace stormlite {

__extension__ using Int128 = __int128;

// For count, sum and mean. Integers are added exactly, and doubles with their rounding errors carried along, so that
// the order of the records all but never shows in the result.
struct Total {
  void add(Value number) {
    ++count;
    if (number.is(Type::integer)) integers += number.integer();
    if (number.is(Type::real)) add_real(number.real());
  }
  void add_real(double number);
  void merge(const Total& other);
  long double sum() const;

  void pack(TupleBuilder& to) const;
  static Total unpack(Reader& from);

  Int128 integers = 0;
  int64_t count = 0;
  double reals = 0;
  double rounding = 0;
  bool has_reals = false;
};

// For min and max.
template <bool Greatest>
struct Extreme {
  void merge(const Extreme& other) {
    // A long double holds every integer exactly. Of 1 and 1.0 the integer wins, whichever came first.
    const auto rank = [](Value value) {
      const long double exact = value.is(Type::integer) ? static_cast<long double>(value.integer()) : value.real();
      return std::pair(Greatest ? -exact : exact, value.type());
    };
    if (!other.number.is(Type::null) && (number.is(Type::null) || rank(other.number) < rank(number)))
      number = other.number;
  }

  void pack(TupleBuilder& to) const { to.add(number); }
  static Extreme unpack(Reader& from) { return {Value::decode(from)}; }

  Value number;
};

// For first and last: by time, and then by order of arrival.
template <bool Last>
struct Pick {
  bool yields_to(Time other) const { return encoded.empty() || (Last ? other >= time : other < time); }
  void merge(const Pick& other) {
    if (!other.encoded.empty() && yields_to(other.time)) *this = other;
  }

  Time time = 0;
  std::string encoded;
};

using Cell = std::variant<Total, Extreme<false>, Extreme<true>, Pick<false>, Pick<true>>;

// The value is not null, and is a number if the cell needs one.
void add_to_cell(Cell& cell, Value value, Time time);

struct Summary {
  void merge(const Summary& other);

  int64_t records = 0;
  std::vector<Cell> cells;  // none while there are no records
};

}  // namespace stormlite
