// Which files are a topology's own output, as it left them. Only those may be replaced by --fresh. The claims have a
// file to themselves, so that they outlast a damaged store.
#pragma once

#include "runtime/run/run_folder.hpp"
#include "runtime/topology/topology.hpp"

namespace stormlite {

class OutputClaims {
 public:
  enum class Standing : uint8_t { foreign, changed, own };

  OutputClaims(const Topology& topology, const RunFolder& folder);

  Standing standing_of(const std::filesystem::path& file) const;
  // Call this after a commit, for which each sink has just vouched for its file.
  void renew();
  // The run has ended, so any later change is someone else's.
  void close();

 private:
  struct Claim {
    std::pair<uint64_t, int64_t> inode_and_birth;
    uint64_t head_bytes = 0;
    uint64_t head_hash = 0;
    std::optional<std::pair<uint64_t, int64_t>> size_and_time;  // none while it may grow

    friend bool operator==(const Claim&, const Claim&) = default;
  };

  static std::optional<Claim> survey(const std::filesystem::path& file, uint64_t head_bytes, bool closed);
  static bool holds(const Claim& claim, const std::filesystem::path& file);
  void save() const;

  std::filesystem::path record_;
  std::map<uint64_t, std::filesystem::path> files_;  // by the hash of the path, since it may come from ${env:...}
  std::map<uint64_t, Claim> claims_;
};

}  // namespace stormlite
