// Before anything starts: what a component's constructor would object to in the files that it resumes with.
#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite {

struct Resumption {
  const Options& options;
  std::filesystem::path data_folder;
  std::vector<std::string> saved_states;  // as Context::saved_states(), and never empty
};

// Registers a check, which changes nothing and throws Error, for a type of component.
struct ResumeCheck {
  ResumeCheck(Section section, std::string type, void (*check)(const Resumption&));
};

bool has_resume_check(const ComponentType& type);
void check_resumption(const ComponentType& type, const Resumption& resumption);

}  // namespace stormlite
