// Parsing and help, both from the verbs' declarations.
#pragma once

#include <cstdio>

#include "cmd/verb.hpp"

namespace stormlite {

// `words` follow the verb. Every verb takes "--help". Throws UsageError.
Arguments parse_arguments(const Verb& verb, const std::vector<std::string>& words);

void print_overview(FILE* stream);
void print_help(const Verb& verb);

}  // namespace stormlite
