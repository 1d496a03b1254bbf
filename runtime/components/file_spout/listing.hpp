#pragma once

#include <functional>
#include <vector>

#include "runtime/components/records/saved_state.hpp"
#include "runtime/sdk/context.hpp"
#include "runtime/sdk/file.hpp"

namespace stormlite::files {

using records::from_versioned;
using records::versioned;

// The path as a glob. A file or a leading folder that exists stands for itself, whatever is in its name.
std::string as_glob(const std::filesystem::path& path);
// With "part2" before "part10". Throws Error if a folder cannot be searched.
std::vector<std::string> matching_paths(const std::string& glob);
// The files that a path or glob names. Throws Error if there are none.
std::vector<std::string> input_files(const std::filesystem::path& path);

// Enough of a file to tell whether it has only grown since.
struct Fingerprint {
  static Fingerprint of(const File& file);
  // How the file differs, such as "shortened"; empty if it does not.
  std::string_view change_in(const File& file) const;

  uint64_t size = 0;
  uint64_t hash = 0;
  int64_t modified = 0;
};

// What the first of a component's tasks to ask has made. It is the same for the others, and after every resume.
inline constexpr std::string_view agreement_name = "files";  // in the data folder
std::string agreed_bytes(const TaskInfo& task, const std::function<std::string()>& make);

template <class Make>
auto agreed(const TaskInfo& task, const Make& make) {
  return from_versioned<decltype(make())>(agreed_bytes(task, [&] { return versioned(make()); }));
}

}  // namespace stormlite::files
