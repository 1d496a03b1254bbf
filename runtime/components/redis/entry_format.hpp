#pragma once

#include <algorithm>

#include "runtime/sdk/component_type.hpp"
#include "runtime/tuple/builder.hpp"

namespace stormlite::redis {

// Turns a stream's entries into tuples: `entry_id`, then the "outputs", or else all fields as one object.
class EntryFormat {
 public:
  explicit EntryFormat(const Options& options) : outputs_(options.texts("outputs")), values_(outputs_.size()) {}

  std::vector<std::string> fields() const {
    std::vector<std::string> names = outputs_.empty() ? std::vector<std::string>{"fields"} : outputs_;
    names.insert(names.begin(), "entry_id");
    return names;
  }

  // Adds the tuple as a list.
  void add(TupleBuilder& to, Value id, TupleView names_and_values) {
    to.open_list();
    to.add(id);
    if (outputs_.empty()) {
      to.add(Value::of_object(names_and_values));
    } else {
      pick(names_and_values);
      for (const Value& value : values_) to.add(value);
    }
    to.close();
  }

 private:
  void pick(TupleView names_and_values) {
    std::ranges::fill(values_, Value());
    size_t guess = 0;  // fields mostly come in the order of the outputs
    for_each_member(Value::of_object(names_and_values), [&](std::string_view name, Value value) {
      const bool guessed = guess < outputs_.size() && outputs_[guess] == name;
      const size_t place = guessed ? guess : std::ranges::find(outputs_, name) - outputs_.begin();
      if (place == outputs_.size()) return;
      values_[place] = value;
      guess = place + 1;
    });
  }

  std::vector<std::string> outputs_;
  std::vector<Value> values_;
};

}  // namespace stormlite::redis
