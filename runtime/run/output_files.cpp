#include "runtime/run/output_files.hpp"

#include <fmt/core.h>

#include "runtime/tuple/hash.hpp"

namespace stormlite {
namespace {

constexpr std::string_view claims_heading = "stormlite outputs 1\n";

// A hash, because a path may come from ${env:...}.
std::string claim_on(const WrittenFile& file) {
  std::error_code unresolved;
  const auto resolved = std::filesystem::weakly_canonical(file.path, unresolved);
  return fmt::format("{:016x}\n", hash_bytes((unresolved ? file.path : resolved).native()));
}

std::string read_claims(const RunFolder& folder) {
  const std::optional<File> file = File::open_if_present(folder.outputs_file());
  const std::string claims = file ? file->read_all() : "";
  return claims.starts_with(claims_heading) ? claims : std::string(claims_heading);
}

bool has_content(const std::filesystem::path& path) {
  std::error_code not_a_regular_file;
  return std::filesystem::file_size(path, not_a_regular_file) > 0 && !not_a_regular_file;
}

}  // namespace

std::vector<std::string> check_output_files(const Topology& topology, const RunFolder& folder, const ResumePlan& plan,
                                            const StartRequest& request) {
  const std::string claims = read_claims(folder);
  std::vector<std::string> effects;
  std::string objections;
  for (const ComponentPlan& sink : topology.components) {
    for (const WrittenFile& file : sink.shape.writes) {
      if (plan.kept.contains(sink.name) || !has_content(file.path)) continue;
      const bool is_own = claims.find(claim_on(file)) != std::string::npos;
      if (file.if_exists != IfExists::refuse || (is_own && (request.fresh || request.reset.contains(sink.name)))) {
        const char* effect = file.if_exists == IfExists::append ? "appends to" : "replaces";
        effects.push_back(fmt::format("{} {} {}", sink.name, effect, file.path.string()));
        continue;
      }
      objections +=
          fmt::format(R"({}{}: {} already exists{}; {}move it away, or set "if_exists" to "append" or "replace")",
                      objections.empty() ? "" : "\n", sink.name, file.path.string(),
                      is_own ? ", from an earlier run" : ", and this topology did not write it",
                      is_own ? "add --fresh to replace it, " : "");
    }
  }
  if (!objections.empty()) throw Refused(topology.redact(objections));
  for (std::string& effect : effects) effect = topology.redact(effect);
  return effects;
}

void claim_output_files(const Topology& topology, const RunFolder& folder) {
  std::string claims = read_claims(folder);
  const size_t size_before = claims.size();
  for (const ComponentPlan& sink : topology.components)
    for (const WrittenFile& file : sink.shape.writes)
      // A file that was only added to holds what someone else wrote.
      if (file.if_exists != IfExists::append && claims.find(claim_on(file)) == std::string::npos)
        claims += claim_on(file);
  if (claims.size() > size_before) replace_durably(folder.outputs_file(), claims);
}

}  // namespace stormlite
