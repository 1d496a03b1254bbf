#include "runtime/run/output_files.hpp"

#include <fmt/core.h>

#include "runtime/run/output_claims.hpp"

namespace stormlite {
namespace {

// For each OutputClaims::Standing.
constexpr std::array origins{", and this topology did not write it",
                             ", and has been changed or replaced since this topology wrote it",
                             ", from an earlier run"};

bool has_content(const std::filesystem::path& path) {
  std::error_code not_a_regular_file;
  return std::filesystem::file_size(path, not_a_regular_file) > 0 && !not_a_regular_file;
}

}  // namespace

std::vector<std::string> check_output_files(const Topology& topology, const RunFolder& folder, const ResumePlan& plan,
                                            const StartRequest& request) {
  const OutputClaims claims(topology, folder);
  std::vector<std::string> effects;
  std::string objections;
  for (const ComponentPlan& sink : topology.components) {
    for (const WrittenFile& file : sink.shape.writes) {
      if (plan.kept.contains(sink.name) || !has_content(file.path)) continue;
      const OutputClaims::Standing standing = claims.standing_of(file.path);
      const bool is_own = standing == OutputClaims::Standing::own;
      if (file.if_exists != IfExists::refuse || (is_own && (request.fresh || request.reset.contains(sink.name)))) {
        const char* effect = file.if_exists == IfExists::append ? "appends to" : "replaces";
        effects.push_back(fmt::format("{} {} {}", sink.name, effect, file.path.string()));
        continue;
      }
      objections +=
          fmt::format(R"({}{}: {} already exists{}; {}move it away, or set "if_exists" to "append" or "replace")",
                      objections.empty() ? "" : "\n", sink.name, file.path.string(), origins.at(number_of(standing)),
                      is_own ? "add --fresh to replace it, " : "");
    }
  }
  if (!objections.empty()) throw Refused(topology.redact(objections));
  for (std::string& effect : effects) effect = topology.redact(effect);
  return effects;
}

}  // namespace stormlite
