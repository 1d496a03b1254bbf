#pragma once

#include <functional>

#include "runtime/components/records/saved_state.hpp"
#include "runtime/sdk/context.hpp"

namespace stormlite::files {

using records::state_format;

inline constexpr std::string_view agreement_name = "files";  // in the data folder

// What the first of a component's tasks to ask has made. It is the same for the others, and after every resume.
std::string agreed_bytes(const TaskInfo& task, const std::function<std::string()>& make);

template <class Make>
auto agreed(const TaskInfo& task, const Make& make) {
  return state_format.read<decltype(make())>(agreed_bytes(task, [&] { return state_format.write(make()); }));
}

}  // namespace stormlite::files
