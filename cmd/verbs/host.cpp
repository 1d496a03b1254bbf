#include "runtime/storm/host/host.hpp"

#include <unistd.h>

#include "cmd/verb.hpp"

namespace stormlite {
namespace {

Exit host(const Arguments& /*arguments*/) {
  if (::isatty(STDIN_FILENO) != 0)
    throw UsageError("Storm runs this command for a topology of `stormlite export storm`");
  storm::host();
  return Exit::success;
}

const VerbRegistration registration({
    .name = "host",
    .group = Verb::Group::start,
    .summary = "Run one component of an exported topology, as Storm's subprocess",
    .example = "host",
    .run = host,
});

}  // namespace
}  // namespace stormlite
