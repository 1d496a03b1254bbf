// Structs in the tuple encoding: control frames, and the rows of the store. The first value says which.
#include "runtime/run/manifest.hpp"
#include "runtime/task/protocol/control.hpp"
#include "runtime/tuple/pack.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

using Record = std::variant<Command, Report, Manifest, DeadLetter>;

void unpack_record(std::string_view input) {
  const std::string again = packed(unpacked<Record>(input));
  invariant(surely([&] { return packed(unpacked<Record>(again)); }) == again);
}

Inputs record_seeds() {
  const DeadLetter letter{.component = "lines", .error = "no luck", .record = "{}"};
  Manifest manifest{.run_id = "run", .limit = 10};
  manifest.components["counts"] = {.facts = {.type = "count", .keys = {{"word"}}}, .tasks = {{1, 2, 3}}};
  command::Begin begin{.epoch = Epoch{2}};
  begin.saved["counts"] = {{"state", {"chunk"}}};
  begin.suspicions[TaskId{1}].charges.emplace_back();
  return {packed(Record(letter)), packed(Record(manifest)), packed(Record(Command(begin))),
          packed(Record(Report(report::Saved{.snapshot = {.dead_letters = {letter}}})))};
}

const Fuzzed registration({.name = "records", .run = unpack_record, .seeds = record_seeds});

}  // namespace
}  // namespace stormlite::fuzz
