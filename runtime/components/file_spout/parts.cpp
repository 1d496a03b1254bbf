#include "runtime/components/file_spout/parts.hpp"

#include <algorithm>

namespace stormlite::files {
namespace {

constexpr uint64_t smallest_part_bytes = 64 << 10;

void add_part(Share& share, const Part& part) {
  if (!share.empty() && part.is_whole() && share.back().file + share.back().files_after + 1 == part.file)
    ++share.back().files_after;
  else
    share.push_back(part);
}

}  // namespace

void pop_part(Share& share) {
  const Part done = std::move(share.front());
  share.pop_front();
  if (done.files_after == 0) return;
  share.push_front(Part::whole(done.file + 1));
  share.front().files_after = done.files_after - 1;
}

Share spelt_out(const Share& share) {
  Share parts;
  for (Share rest = share; !rest.empty(); pop_part(rest)) parts.emplace_back(rest.front()).files_after = 0;
  return parts;
}

uint64_t bytes_left(const Part& part, const ListedFile& file) {
  const uint64_t end = std::min(part.end, file.fingerprint.size);
  return file.divisible ? end - std::min(end, part.start()) : end;
}

uint64_t bytes_left(const Share& share, std::span<const ListedFile> files) {
  uint64_t bytes = 0;
  for (const Part& part : spelt_out(share)) bytes += bytes_left(part, files[part.file]);
  return bytes;
}

std::vector<Share> deal(const Share& left, std::span<const ListedFile> files, size_t tasks, uint32_t& next_partition) {
  const uint64_t stretch = bytes_left(left, files) / tasks + 1;
  std::vector<Share> shares(tasks);
  uint64_t dealt = 0;
  const auto give = [&](const Part& part) {
    const uint64_t bytes = bytes_left(part, files[part.file]);
    add_part(shares[(dealt + bytes / 2) / stretch], part);
    dealt += bytes;
  };
  for (Part part : spelt_out(left)) {
    const ListedFile& file = files[part.file];
    // A file that fits one task stays whole, and so in order.
    for (bool big = file.divisible && bytes_left(part, file) > stretch; big;) {
      const uint64_t taken = std::max(stretch - dealt % stretch, smallest_part_bytes);
      if (taken + smallest_part_bytes > bytes_left(part, file)) break;
      Part rest{part.file, next_partition++, part.cursor, part.end};
      rest.cursor.first_wanted = part.start() + taken;
      part.end = rest.start();
      give(std::exchange(part, std::move(rest)));
    }
    give(part);
  }
  return shares;
}

}  // namespace stormlite::files
