#pragma once

#include <algorithm>
#include <span>

#include "runtime/sdk/types.hpp"
#include "runtime/tuple/value.hpp"

namespace stormlite {

// The fields of all of a sink's inputs as one table, in order of first appearance. A field that an input lacks is null.
class Columns {
 public:
  explicit Columns(std::span<const InputStream> inputs) {
    for (const InputStream& input : inputs) {
      for (const std::string& field : input.fields)
        if (std::ranges::find(table_.fields, field) == table_.fields.end()) table_.fields.push_back(field);
      places_.push_back(table_.positions_of(input.fields));
    }
    values_.resize(table_.fields.size());
  }

  const std::vector<std::string>& names() const { return table_.fields; }
  std::vector<size_t> positions_of(const std::vector<std::string>& fields) const { return table_.positions_of(fields); }

  // One value for each column, valid until the next call.
  std::span<const Value> of(size_t stream, TupleView tuple) {
    const std::vector<size_t>& places = places_[stream];
    if (places.size() < values_.size()) std::ranges::fill(values_, Value());
    Reader reader(tuple.encoded());
    for (const size_t place : places) values_[place] = Value::decode(reader);
    return values_;
  }

 private:
  Stream table_;
  std::vector<std::vector<size_t>> places_;
  std::vector<Value> values_;
};

}  // namespace stormlite
