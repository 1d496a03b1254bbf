#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stormlite::files {

// The path as a glob. A file or a leading folder that exists stands for itself, whatever is in its name.
std::string as_glob(const std::filesystem::path& path);
// With "part2" before "part10". Throws Error if a folder cannot be searched.
std::vector<std::string> matching_paths(const std::string& glob);
// The files that a path or glob names. Throws Error if there are none.
std::vector<std::string> input_files(const std::filesystem::path& path);

}  // namespace stormlite::files
