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

void check_resumption(const ComponentType& type, const Resumption& resumption) {
  if (const auto found = resume_checks().find({type.section, type.name}); found != resume_checks().end())
    found->second(resumption);
}

}  // namespace stormlite
