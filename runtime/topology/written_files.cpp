#include <memory>

#include <fmt/core.h>
#include <fnmatch.h>
#include <glob.h>

#include "runtime/topology/draft.hpp"

namespace stormlite {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical;
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing) || resolved(a) == resolved(b);
}

// The file need not exist yet: a glob that is followed would find it later.
bool would_read(const std::string& pattern, const fs::path& file) {
  if (same_file(pattern, file)) return true;
  for (const fs::path& spelling : {file, resolved(file)})
    for (const fs::path& wanted : {fs::path(pattern), resolved(pattern)})
      if (fnmatch(wanted.c_str(), spelling.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0) return true;

  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> cleanup(&matches, globfree);
  std::error_code missing;
  if (fs::exists(file, missing) && glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches) == 0)
    for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc))
      if (fs::equivalent(match, file, missing)) return true;
  return false;
}

// What else uses the file that `writer` writes; empty if nothing does.
std::string other_use(const fs::path& file, const DraftComponent& writer, const Drafts& drafts) {
  for (const DraftComponent& other : drafts) {
    for (const std::string& pattern : other.plan.shape.reads)
      if (would_read(pattern, file)) return fmt::format("which {} reads", other.title());
    if (&other < &writer)
      for (const WrittenFile& written : other.plan.shape.writes)
        if (same_file(written.path, file)) return fmt::format("which {} writes too", other.title());
  }
  return "";
}

}  // namespace

void check_written_files(const Drafts& drafts, const fs::path& topology_file, Mistakes& mistakes) {
  for (const DraftComponent& writer : drafts) {
    for (const WrittenFile& written : writer.plan.shape.writes) {
      std::error_code missing;
      if (fs::is_character_file(written.path, missing)) continue;  // such as /dev/null
      const std::string use =
          same_file(written.path, topology_file) ? "which is this topology" : other_use(written.path, writer, drafts);
      if (!use.empty())
        mistakes.add(writer.place_of("path"), fmt::format("{} would write to {}, {}; choose another path",
                                                          writer.title(), written.path.string(), use));
    }
  }
}

}  // namespace stormlite
