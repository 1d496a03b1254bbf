#include "runtime/components/publishing/spool.hpp"

#include <charconv>
#include <set>

#include <fmt/core.h>

#include "runtime/tuple/hash.hpp"

namespace stormlite {
namespace {

struct BlockHeader {
  uint32_t format;
  uint32_t size;
  uint64_t checksum;
};
constexpr uint32_t block_format = 0x01'4c'50'53;  // "SPL" and the version

std::string stem_of(const Segment& segment) {
  return fmt::format("{}-{}", segment.writer, number_of(segment.checkpoint));
}

}  // namespace

SegmentFiles::SegmentFiles(const std::filesystem::path& folder, const Segment& segment)
    : rows(folder / (stem_of(segment) + ".segment")),
      receipts(folder / (stem_of(segment) + ".receipts")),
      published(folder / (stem_of(segment) + ".published")) {}

std::filesystem::path open_segment_file(const std::filesystem::path& folder, size_t writer) {
  return folder / fmt::format("{}-open.segment", writer);
}

void remove_stray_files(const TaskInfo& task, std::span<const Segment> segments) {
  std::set<std::string> owned;
  for (const Segment& segment : segments) owned.insert(stem_of(segment));
  for (const auto& entry : std::filesystem::directory_iterator(task.data_folder)) {
    const std::string stem = entry.path().stem();
    size_t writer = 0;
    const bool of_a_segment = std::from_chars(stem.data(), stem.data() + stem.size(), writer).ec == std::errc();
    if (of_a_segment && writer % task.parallelism == task.index && !owned.contains(stem))
      std::filesystem::remove(entry.path());
  }
}

void append_block(OutputFile& file, std::string_view bytes) {
  const BlockHeader header{block_format, static_cast<uint32_t>(bytes.size()), hash_bytes(bytes)};
  file.append({reinterpret_cast<const char*>(&header), sizeof header});
  file.append(bytes);
}

std::optional<std::string_view> read_block(const OutputFile& file, uint64_t& offset, Buffer& into) {
  if (file.read(offset, sizeof(BlockHeader), into).size() < sizeof(BlockHeader)) return {};
  const auto header = load<BlockHeader>(into.data());
  if (header.format != block_format) return {};
  const std::string_view bytes = file.read(offset + sizeof header, header.size, into);
  if (bytes.size() < header.size || hash_bytes(bytes) != header.checksum) return {};
  offset += sizeof header + header.size;
  return bytes;
}

void decode_rows(std::string_view block, std::vector<Row>& rows) {
  rows.clear();
  std::string_view prefix;
  for (Reader reader(block); !reader.done();) {
    const auto header = reader.get<RowEncoder::Header>();
    const TupleView values(reader.take(header.size));
    if (header.has_prefix) prefix = reader.take(reader.get<uint32_t>());
    rows.push_back({header.stream, values, {prefix, header.position}});
  }
}

}  // namespace stormlite
