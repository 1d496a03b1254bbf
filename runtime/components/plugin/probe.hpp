#pragma once

#include <functional>
#include <string>

namespace stormlite {

// Returns what `work` returns, having run it in a copy of this process, so that no crash or hang in it can take this
// one down. Throws Error with the text of its exception, or with how the copy died.
std::string run_apart(const std::function<std::string()>& work);

}  // namespace stormlite
