#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "runtime/sdk/types.hpp"
#include "runtime/tuple/value.hpp"

namespace stormlite {

// An emit with everything spelt out.
struct Emission {
  TupleView values;
  StreamId stream = StreamId::first;
  std::optional<TaskId> direct_to;           // for subscribers with the direct grouping
  std::vector<TaskId>* receivers = nullptr;  // if set, the tasks that it went to are added here
};

// Where a component emits. Values are copied before the call returns. A tuple over max_tuple_bytes, an unknown stream
// or a wrong number of fields throws Error.
class Output {
 public:
  // Emits one tuple on the first stream.
  template <std::convertible_to<Value>... Values>
  void emit(const Values&... values) {
    emit_values(StreamId::first, std::array<Value, sizeof...(Values)>{Value(values)...});
  }
  virtual void emit_values(StreamId stream, std::span<const Value> values) = 0;
  // For a tuple that is encoded already. The caller answers for its number of fields.
  virtual void emit_tuple(StreamId stream, TupleView tuple) = 0;
  virtual void emit_as(const Emission& emission) = 0;

  // False under back-pressure. Emits still succeed, but a loop that could emit a lot should return and go on later.
  virtual bool has_room() = 0;

 protected:
  ~Output() = default;
};

}  // namespace stormlite
