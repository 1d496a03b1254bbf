#include "runtime/components/file_spout/listing.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <glob.h>

#include "runtime/tuple/error.hpp"

namespace stormlite::files {

std::string as_glob(const std::filesystem::path& path) {
  std::filesystem::path literal = path;
  for (std::error_code error; !exists(literal, error) && literal.has_relative_path();) literal = literal.parent_path();
  std::string glob;
  for (const char character : literal.native()) {
    if (std::string_view("*?[]\\").find(character) != std::string_view::npos) glob += '\\';
    glob += character;
  }
  return glob + path.native().substr(literal.native().size());
}

std::vector<std::string> matching_paths(const std::string& glob) {
  glob_t found{};
  const auto is_serious = [](const char* /*folder*/, int error) { return int{error != ENOENT && error != ENOTDIR}; };
  const int status = ::glob(glob.c_str(), GLOB_NOSORT, is_serious, &found);
  const std::string failure = status == 0 || status == GLOB_NOMATCH ? "" : with_errno("cannot search for " + glob);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (!failure.empty()) throw Error(failure);
  std::ranges::sort(paths, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

std::vector<std::string> input_files(const std::filesystem::path& path) {
  std::vector<std::string> files = matching_paths(as_glob(path));
  std::erase_if(files, [](const std::string& file) { return !std::filesystem::is_regular_file(file); });
  if (!files.empty()) return files;
  const std::string& name = path.native();
  if (is_directory(path)) throw Error(name + " is a folder; to read its files, write " + (path / "*").string());
  if (exists(path)) throw Error(name + " is not a regular file; read a pipe with the \"stdin\" spout");
  throw Error((name.find_first_of("*?[") == std::string::npos ? "there is no file " : "no file matches ") + name);
}

}  // namespace stormlite::files
