#pragma once

#include <string>

namespace stormlite::journal {

// Webhooks send objects over several lines, and lists of objects. This puts each record on a line of its own. It goes
// by brackets and quotes and parses nothing, so a bad record stays in one piece and leaves the others alone.
void make_json_lines(std::string& body);

}  // namespace stormlite::journal
