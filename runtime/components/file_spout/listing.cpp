#include "runtime/components/file_spout/listing.hpp"

#include <algorithm>
#include <cerrno>

#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/tuple/hash.hpp"

namespace stormlite::files {
namespace {

constexpr uint64_t hashed_end_bytes = 32 << 10;

uint64_t hash_of_ends(const File& file, uint64_t size) {
  const uint64_t part = std::min(size, hashed_end_bytes);
  return hash_bytes(file.read_at(size - part, part), hash_bytes(file.read_at(0, part)));
}

struct stat facts_of(const File& file) {
  struct stat facts{};
  if (::fstat(file.fd(), &facts) != 0) throw Error(with_errno("cannot examine " + file.path().string()));
  return facts;
}

int64_t modified_at(const struct stat& facts) { return facts.st_mtim.tv_sec * 1'000'000'000 + facts.st_mtim.tv_nsec; }

}  // namespace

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

Fingerprint Fingerprint::of(const File& file) {
  const struct stat facts = facts_of(file);
  return {static_cast<uint64_t>(facts.st_size), hash_of_ends(file, facts.st_size), modified_at(facts)};
}

std::string_view Fingerprint::change_in(const File& file) const {
  const struct stat facts = facts_of(file);
  if (std::cmp_less(facts.st_size, size)) return "shortened";
  if (hash_of_ends(file, size) != hash) return "replaced";
  // The hash does not cover the middle, where a write that left the size alone must have gone.
  const bool edited = size > 2 * hashed_end_bytes && std::cmp_equal(facts.st_size, size);
  return edited && modified_at(facts) != modified ? "modified" : "";
}

std::string agreed_bytes(const TaskInfo& task, const std::function<std::string()>& make) {
  const File lock = File::open(task.data_folder, O_RDONLY | O_DIRECTORY);
  if (TEMP_FAILURE_RETRY(::flock(lock.fd(), LOCK_EX)) != 0)
    throw Error(with_errno("cannot lock " + lock.path().string()));
  const std::filesystem::path path = task.data_folder / agreement_name;
  if (const auto made = File::open_if_present(path)) return made->read_all();
  std::string bytes = make();
  replace_durably(path, bytes);
  return bytes;
}

}  // namespace stormlite::files
