// Output on its way from a checkpoint to its destination. What one task applied for one checkpoint is a segment:
//   WRITER-CHECKPOINT.segment     its batches, a block each
//   WRITER-CHECKPOINT.receipts    how far publishing has got and what was rejected, where there is any to tell
//   WRITER-CHECKPOINT.published   the segment file, renamed and emptied, so that a lost one is noticed
// A block is a format tag, a length, a checksum and its bytes.
#pragma once

#include <optional>

#include "runtime/components/publishing/destination.hpp"
#include "runtime/components/publishing/output_file.hpp"

namespace stormlite {

// As it is stored in checkpoints.
struct Segment {
  size_t writer = 0;
  CheckpointId checkpoint{};
  size_t batches = 0;
  uint64_t bytes = 0;
  size_t reported = 0;  // this many are published, and their rejected rows are dead letters
  std::optional<BatchId> previous;
  bool inherited = false;  // from before a change of parallelism
};

class SegmentFiles {
 public:
  SegmentFiles(const std::filesystem::path& folder, const Segment& segment);

  const std::filesystem::path rows;
  const std::filesystem::path receipts;
  const std::filesystem::path published;
};

// Where a task writes until a checkpoint gives the segment its name.
std::filesystem::path open_segment_file(const std::filesystem::path& folder, size_t writer);

// Removes the files that none of `segments` owns. Tasks share this work by writer, so none removes another's new file.
void remove_stray_files(const TaskInfo& task, std::span<const Segment> segments);

void append_block(OutputFile& file, std::string_view bytes);
// Moves `offset` past the block. Returns nothing at the end of the file, and if the block is cut short or damaged.
std::optional<std::string_view> read_block(const OutputFile& file, uint64_t& offset, Buffer& into);

// Gathers the rows of one batch. The prefix of their places is written only where it changes.
class RowEncoder {
 public:
  struct [[gnu::packed]] Header {
    uint16_t stream;
    bool has_prefix;
    uint32_t size;
    uint64_t position;
  };

  size_t rows() const { return rows_; }
  std::string_view block() const { return block_.view(); }

  void add(const Input& input, Place place) {
    const std::string_view values = input.values.encoded();
    const bool new_prefix = place.prefix != prefix_;
    block_.put(
        Header{static_cast<uint16_t>(input.stream), new_prefix, static_cast<uint32_t>(values.size()), place.position});
    block_.append(values);
    if (new_prefix) {
      prefix_ = place.prefix;
      block_.put(static_cast<uint32_t>(prefix_.size()));
      block_.append(prefix_);
    }
    ++rows_;
  }

  void clear() {
    block_.clear();
    prefix_.clear();
    rows_ = 0;
  }

 private:
  Buffer block_;
  std::string prefix_;
  size_t rows_ = 0;
};

void decode_rows(std::string_view block, std::vector<Row>& rows);

}  // namespace stormlite
