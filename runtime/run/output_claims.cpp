#include "runtime/run/output_claims.hpp"

#include <sys/stat.h>

#include "runtime/tuple/hash.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

constexpr std::string_view heading = "stormlite outputs 2\n";
constexpr uint64_t longest_head = 4096;
// Each renewal is a synced write, so the claim on a small file follows its growth in leaps.
constexpr uint64_t head_growth = 8;

uint64_t key_of(const std::filesystem::path& file) {
  std::error_code unresolved;
  const auto resolved = std::filesystem::weakly_canonical(file, unresolved);
  return hash_bytes((unresolved ? file : resolved).native());
}

int64_t in_nanoseconds(const statx_timestamp& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

}  // namespace

OutputClaims::OutputClaims(const Topology& topology, const RunFolder& folder) : record_(folder.outputs_file()) {
  for (const ComponentPlan& sink : topology.components)
    for (const WrittenFile& file : sink.shape.writes)
      // A file that is only added to holds what someone else wrote.
      if (file.if_exists != IfExists::append) files_[key_of(file.path)] = file.path;

  const std::optional<File> record = File::open_if_present(record_);
  const std::string bytes = record ? record->read_all() : "";
  try {
    if (bytes.starts_with(heading)) claims_ = unpacked<decltype(claims_)>(bytes.substr(heading.size()));
  } catch (const Error&) {
    claims_.clear();  // to claim nothing destroys nothing
  }
}

std::optional<OutputClaims::Claim> OutputClaims::survey(const std::filesystem::path& file, uint64_t head_bytes,
                                                        bool closed) {
  const File opened(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), file);
  struct statx facts{};
  if (!opened.is_open() || ::statx(opened.fd(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0 ||
      !S_ISREG(facts.stx_mode))
    return std::nullopt;
  const std::string head = opened.read_at(0, head_bytes);
  Claim claim{{facts.stx_ino, (facts.stx_mask & STATX_BTIME) != 0 ? in_nanoseconds(facts.stx_btime) : 0},
              head.size(),
              hash_bytes(head)};
  if (closed) claim.size_and_time = {facts.stx_size, in_nanoseconds(facts.stx_mtime)};
  return claim;
}

bool OutputClaims::holds(const Claim& claim, const std::filesystem::path& file) {
  return survey(file, claim.head_bytes, claim.size_and_time.has_value()) == claim;
}

OutputClaims::Standing OutputClaims::standing_of(const std::filesystem::path& file) const {
  const auto found = claims_.find(key_of(file));
  return found == claims_.end() ? Standing::foreign : holds(found->second, file) ? Standing::own : Standing::changed;
}

void OutputClaims::renew() {
  bool changed = false;
  for (const auto& [key, file] : files_) {
    const std::optional<Claim> present = survey(file, longest_head, false);
    if (!present || claims_[key] == present) continue;
    Claim& claim = claims_[key];
    if (!claim.size_and_time && present->head_bytes < head_growth * claim.head_bytes && holds(claim, file)) continue;
    claim = *present;
    changed = true;
  }
  if (changed) save();
}

void OutputClaims::close() {
  for (const auto& [key, file] : files_) {
    const auto found = claims_.find(key);
    if (found != claims_.end() && holds(found->second, file))
      found->second = survey(file, longest_head, true).value_or(found->second);
  }
  if (!files_.empty()) save();
}

void OutputClaims::save() const {
  try {
    replace_durably(record_, std::string(heading) + packed(claims_));
  } catch (const Error&) {
    return;  // a full disk is for the store to report, and the earlier claims stand
  }
}

}  // namespace stormlite
