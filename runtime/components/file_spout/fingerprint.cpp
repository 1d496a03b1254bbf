#include "runtime/components/file_spout/fingerprint.hpp"

#include <utility>

namespace stormlite::files {
namespace {

constexpr uint64_t hashed_end_bytes = 32 << 10;

int64_t modified_at(const struct stat& facts) { return facts.st_mtim.tv_sec * 1'000'000'000 + facts.st_mtim.tv_nsec; }

}  // namespace

Fingerprint Fingerprint::of(const File& file) {
  const struct stat facts = file.facts();
  return {static_cast<uint64_t>(facts.st_size), hash_of_ends(file, facts.st_size, hashed_end_bytes),
          modified_at(facts)};
}

std::string_view Fingerprint::change_in(const File& file) const {
  const struct stat facts = file.facts();
  if (std::cmp_less(facts.st_size, size)) return "shortened";
  if (hash_of_ends(file, size, hashed_end_bytes) != hash) return "replaced";
  // The hash does not cover the middle, where a write that left the size alone must have gone.
  const bool edited = size > 2 * hashed_end_bytes && std::cmp_equal(facts.st_size, size);
  return edited && modified_at(facts) != modified ? "modified" : "";
}

}  // namespace stormlite::files
