// How tasks share a finite input. The files are laid end to end and cut into one stretch for each task. When the
// number of tasks changes, what is left is dealt again in the same way.
#pragma once

#include <deque>

#include "runtime/components/file_spout/fingerprint.hpp"
#include "runtime/components/records/record_reader.hpp"

namespace stormlite::files {

struct ListedFile {
  std::string path;
  Fingerprint fingerprint;
  bool divisible;  // its offsets are those of its text, so a part can begin at any
};

// The records of a file from the cursor up to `end`, and then some whole files.
struct Part {
  static Part whole(uint32_t file) { return {.file = file, .partition = file}; }
  uint64_t start() const { return std::max(cursor.offset, cursor.first_wanted); }
  bool is_whole() const { return start() == 0 && end == records::no_end; }

  uint32_t file;  // a position in the listing
  uint32_t partition;
  records::Cursor cursor;
  uint64_t end = records::no_end;
  uint32_t files_after = 0;
};

using Share = std::deque<Part>;

// With a part for each file.
Share spelt_out(const Share& share);
// Drops the first file's part.
void pop_part(Share& share);

uint64_t bytes_left(const Part& part, const ListedFile& file);
uint64_t bytes_left(const Share& share, std::span<const ListedFile> files);

// A part that is cut off gets `next_partition`, which moves on.
std::vector<Share> deal(const Share& left, std::span<const ListedFile> files, size_t tasks, uint32_t& next_partition);

}  // namespace stormlite::files
