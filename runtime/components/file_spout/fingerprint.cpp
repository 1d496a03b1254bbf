#include "runtime/components/file_spout/fingerprint.hpp"

#include <algorithm>
#include <utility>

#include <sys/stat.h>

#include "runtime/tuple/error.hpp"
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

}  // namespace stormlite::files
