#include "runtime/task/core/component_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace stormlite {

const Stream& checked_stream(std::string_view component, std::span<const Stream> declared, StreamId stream,
                             std::optional<size_t> fields) {
  if (number_of(stream) >= declared.size())
    throw Error(fmt::format("{} emitted on a stream that it does not declare", component));
  const Stream& found = declared[number_of(stream)];
  if (fields && *fields != found.fields.size())
    throw Error(fmt::format("{} emitted {} values on the stream \"{}\", which has the {} fields [{}]", component,
                            *fields, found.name, found.fields.size(), fmt::join(found.fields, ", ")));
  return found;
}

void throw_no_task_named(std::string_view component, const Stream& stream) {
  throw Error(fmt::format("{} named no task in an emit on the direct stream \"{}\"", component, stream.name));
}

void throw_no_direct_subscription(std::string_view component, const Stream& stream, TaskId to) {
  throw Error(fmt::format("{} emitted directly to task {}, which has no direct subscription to the stream \"{}\"",
                          component, number_of(to), stream.name));
}

}  // namespace stormlite
