// A segment file.
#include "runtime/components/journal/journal.hpp"

#include <array>

#include "tests/fuzz/target.hpp"
#include "tests/unit/run/scratch.hpp"

namespace stormlite::fuzz {
namespace {

constexpr uint64_t journal_limit = 1 << 20;
constexpr std::string_view first_segment = "0000000000000000.journal";

void reopen_journal(std::string_view input) {
  const Scratch folder;
  File::open(folder.path / first_segment, O_WRONLY | O_CREAT).write(input);
  journal::Journal journal(folder.path, journal_limit, /*committed=*/0);
  // Whatever it accepts, it must be able to read to its end.
  uint64_t read = 0;
  std::array<char, 64> bytes{};
  while (const size_t got = journal.read(0, read, bytes)) read += got;
  invariant(read == journal.end());
}

Inputs journal_seeds() {
  const Scratch folder;
  journal::Journal journal(folder.path, journal_limit, /*committed=*/0);
  journal.begin({});
  journal.append("one\ntwo\n");
  return {File::open(folder.path / first_segment, O_RDONLY).read_all()};
}

const Fuzzed registration({.name = "journal", .run = reopen_journal, .seeds = journal_seeds});

}  // namespace
}  // namespace stormlite::fuzz
