#pragma once

#include "runtime/sdk/component_type.hpp"

namespace stormlite {

// Tries the code that a task will read the option with, and records its Error as a mistake at that option.
void check_option(const Proposal& proposal, std::string_view option, const auto& read) {
  try {
    read();
  } catch (const Error& error) {
    proposal.mistake(option, error.what());
  }
}

}  // namespace stormlite
