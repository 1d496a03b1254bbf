// Keeps the values that came from ${env:...} out of what is shown. A value must be masked before it is formatted or
// cut: afterwards a secret may be base64, or only half there. preview() does so by itself.
#pragma once

#include <vector>

#include "runtime/tuple/builder.hpp"

namespace stormlite {

// For this process and those that it forks, longest first. Call it before any thread starts.
void set_secrets(std::vector<std::string> secrets);

std::string masked_text(std::string text, std::span<const std::string> secrets);
std::string masked_text(std::string text);
// For a long text that is still arriving: takes it out, masked, but leaves an end that may be the start of a secret.
std::string take_masked(std::string& arriving);

// Whole and valid JSON, for people and not for sinks. A number with a secret among its digits becomes text.
std::string masked_json(Value value);
std::string masked_json(std::span<const std::string> fields, TupleView tuple);

}  // namespace stormlite
