#include "runtime/components/file_spout/survey.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fnmatch.h>
#include <sys/stat.h>

#include "runtime/components/file_spout/listing.hpp"
#include "runtime/tuple/error.hpp"

namespace stormlite::files {
namespace {

std::optional<Sighting> sight(int folder, const char* name, int flags, const std::string& path) {
  struct statx facts{};
  if (::statx(folder, name, flags, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0 || !S_ISREG(facts.stx_mode))
    return std::nullopt;
  const auto nanoseconds = [](const statx_timestamp& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return Sighting{.path = path,
                  .id = {facts.stx_ino, (facts.stx_mask & STATX_BTIME) != 0 ? nanoseconds(facts.stx_btime) : 0},
                  .size = facts.stx_size,
                  .modified = nanoseconds(facts.stx_mtime),
                  .deleted = facts.stx_nlink == 0};
}

constexpr std::string_view digits = "0123456789";

// ".3", or a date such as "-20240131" or ".2024-01-31_23". In "node-2" the number is a part of the name.
bool is_rotation_suffix(std::string_view suffix) {
  if (suffix.size() < 2 || std::string_view("._-").find(suffix.front()) == std::string_view::npos) return false;
  const size_t leading_digits = std::min(suffix.find_first_not_of(digits, 1), suffix.size()) - 1;
  return (suffix.front() == '.' && leading_digits == suffix.size() - 1) || (leading_digits >= 4 && suffix.size() > 8);
}

// The path's size if it has none.
size_t extension_at(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos && dot > path.rfind('/') + 1 ? dot : path.size();
}

}  // namespace

std::optional<Sighting> Sighting::of(const std::string& path) { return sight(AT_FDCWD, path.c_str(), 0, path); }

Sighting Sighting::of(const File& file) {
  const auto sighting = sight(file.fd(), "", AT_EMPTY_PATH, file.path());
  if (!sighting) throw Error(with_errno("cannot examine " + file.path().string()));
  return *sighting;
}

std::string without_rotation_suffix(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  for (size_t at = path.find_last_not_of("0123456789._-:T") + 1; at < path.size(); ++at)
    if (is_rotation_suffix(path.substr(at))) return std::string(path.substr(0, at));
  return std::string(path);
}

std::string family_of(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  if (std::string family = without_rotation_suffix(path); family != path) return family;
  const size_t extension = extension_at(path);
  return without_rotation_suffix(path.substr(0, extension)).append(path.substr(extension));
}

bool may_be_neighbour(const Sighting& file) {
  if (file.wanted || file.path.ends_with(".gz") || without_rotation_suffix(file.path) != file.path) return false;
  const std::string_view stem = std::string_view(file.path).substr(0, extension_at(file.path));
  const std::string_view number = stem.substr(without_rotation_suffix(stem).size());
  return number.starts_with('.') && number.find_last_not_of(digits) == 0;
}

bool are_related(std::string_view one, std::string_view other) {
  return family_of(family_of(one)) == family_of(family_of(other));
}

std::vector<Sighting> survey(const std::string& glob) {
  const auto matches = [&](const std::string& path) {
    return ::fnmatch(glob.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0;
  };
  const std::vector<std::string> listed = matching_paths(std::string(glob).insert(extension_at(glob), "*") + "*");
  const std::set<std::string_view> names(listed.begin(), listed.end());
  std::set<std::string> have_rotations;
  for (const std::string& path : listed)
    if (std::string live = without_rotation_suffix(path); live != path && live + ".gz" != path)
      have_rotations.insert(std::move(live));
  std::vector<Sighting> files;
  for (const std::string& path : listed) {
    std::string family = without_rotation_suffix(path);
    if (family == path || !matches(family)) family = family_of(path);
    const bool wanted = matches(path);
    if (!wanted && !matches(family)) continue;
    if (path.ends_with(".gz") && names.contains(std::string_view(path).substr(0, path.size() - 3))) continue;
    if (auto file = Sighting::of(path)) {
      file->wanted = wanted;
      file->rotated = family != path && (!wanted || names.contains(family));
      file->has_rotations = have_rotations.contains(path);
      files.push_back(std::move(*file));
    }
  }
  // The clock of files is coarse, so ties are common: app.log.2 is older than app.log.1, and both than app.log.
  const auto age = [](const Sighting& file) { return std::tuple(file.modified, !file.rotated, file.id.born); };
  std::ranges::stable_sort(files, {}, age);
  return files;
}

}  // namespace stormlite::files
