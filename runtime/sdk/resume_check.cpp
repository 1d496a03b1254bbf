#include "runtime/sdk/resume_check.hpp"

namespace stormlite {
namespace {

auto& resume_checks() {
  static std::map<std::pair<Section, std::string>, void (*)(const Resumption&)> checks;
  return checks;
}

}  // namespace

ResumeCheck::ResumeCheck(Section section, std::string type, void (*check)(const Resumption&)) {
  resume_checks()[{section, std::move(type)}] = check;
}

bool has_resume_check(const ComponentType& type) { return resume_checks().contains({type.section, type.name}); }

void check_resumption(const ComponentType& type, const Resumption& resumption) {
  resume_checks().at({type.section, type.name})(resumption);
}

}  // namespace stormlite
