// What bolts that work on named fields have in common.
#pragma once

#include <algorithm>

#include "runtime/sdk/bolt.hpp"
#include "runtime/sdk/component_type.hpp"

namespace stormlite {

// The integer or finite double that a text spells, as in a CSV cell. None for an integer beyond 64 bits.
std::optional<Value> parse_number(std::string_view text);

// Throws Reject: "the field NAME is VALUE, which WHY".
[[noreturn]] void reject_field(std::string_view name, Value value, std::string_view why);

// Whether any bolt takes this stream of the task's component.
bool has_subscriber(const TaskInfo& info, StreamId stream);

// The fields of the inputs, for a bolt that passes them on. It is a mistake unless all inputs have the same.
const std::vector<std::string>& common_fields(const Proposal& proposal);
// The shape of a plain bolt that emits its inputs as they are.
Shape pass_on_shape(const Proposal& proposal);

// Throws Error if a name is there twice.
void require_distinct(const std::vector<std::string>& fields);

// The members of an option that is an object of texts; none if it is absent.
std::vector<std::pair<std::string, std::string>> named_texts(const Options& options, std::string_view option);

// Runs a check, and records its Error as a mistake in that option.
void check_option(const Proposal& proposal, std::string_view option, const std::function<void()>& check);

// Reads the same fields, by name, from any of a bolt's inputs. The constructor throws Error if an input lacks one.
class FieldPicker {
 public:
  FieldPicker(const std::vector<InputStream>& inputs, const std::vector<std::string>& names);

  // In the order of the names. Valid until the next call, and no longer than the input.
  std::span<const Value> operator()(const Input& input) {
    const Layout& layout = layouts_[input.stream];
    Reader reader(input.values.encoded());
    for (const size_t destination : layout.destinations) picked_[destination] = Value::decode(reader);
    for (const auto& [from, to] : layout.repeats) picked_[to] = picked_[from];
    return {picked_.begin(), picked_.end() - 1};
  }

 private:
  struct Layout {
    std::vector<size_t> destinations;                // in picked_, of each field up to the last one that is wanted
    std::vector<std::pair<size_t, size_t>> repeats;  // for a name that is given twice
  };

  std::vector<Layout> layouts_;
  std::vector<Value> picked_;  // and one more, for the fields that are passed over
};

}  // namespace stormlite
