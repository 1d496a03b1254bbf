// What a component is held to, wherever it runs: in a task, or as a child of Apache Storm.
#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite {

// Throws Error if the component is no Kind.
template <class Kind>
std::unique_ptr<Kind> as_kind(std::unique_ptr<Component> component) {
  if (dynamic_cast<Kind*>(component.get()) == nullptr) throw Error("it is not the kind of component that it declared");
  return std::unique_ptr<Kind>(static_cast<Kind*>(component.release()));
}

// The stream of an emit. Throws Error unless it is one of `declared`, with that many fields if a number is given.
const Stream& checked_stream(std::string_view component, std::span<const Stream> declared, StreamId stream,
                             std::optional<size_t> fields);

[[noreturn]] void throw_no_task_named(std::string_view component, const Stream& stream);
[[noreturn]] void throw_no_direct_subscription(std::string_view component, const Stream& stream, TaskId to);

}  // namespace stormlite
