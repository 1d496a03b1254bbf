// What a followed path or glob names on disk at one moment, together with the files that rotation has made of those.
#pragma once

#include <compare>
#include <vector>

#include "runtime/sdk/file.hpp"

namespace stormlite::files {

// The time of birth tells a file from a later one that got its inode. The device is left out, as its number may
// change between boots.
struct FileId {
  uint64_t inode = 0;
  int64_t born = 0;

  friend auto operator<=>(const FileId&, const FileId&) = default;
};

struct Sighting {
  // Empty unless it is a regular file.
  static std::optional<Sighting> of(const std::string& path);
  static Sighting of(const File& file);

  bool is_same_as(const Sighting& other) const { return size == other.size && modified == other.modified; }

  std::string path;
  FileId id;
  uint64_t size = 0;
  int64_t modified = 0;
  bool deleted = false;
  bool wanted = false;   // the glob itself matches it
  bool rotated = false;  // its name has a rotation's suffix, and nobody means to write to it under that name
  bool has_rotations = false;
};

// "app.log" for app.log itself, app.log.1, app.log.2.gz and app.log-20240131.
std::string without_rotation_suffix(std::string_view path);
// Also for app.1.log and app-20240131.log.gz, though such a name may as well be a live file's.
std::string family_of(std::string_view path);
// Like worker.1.log beside worker.log, which the glob matches: a rotation, or the log of another worker.
bool may_be_neighbour(const Sighting& file);
// Whether one log may have had both names.
bool are_related(std::string_view one, std::string_view other);

// Oldest first. A file that gzip is still writing is left out.
std::vector<Sighting> survey(const std::string& glob);

}  // namespace stormlite::files
