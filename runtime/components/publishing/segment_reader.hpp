#pragma once

#include "runtime/components/publishing/spool.hpp"

namespace stormlite {

struct Rejection {
  size_t stream = 0;
  std::string values;
  std::string error;
  std::string place_prefix;
  uint64_t position = 0;
};

// Walks the batches of a committed segment, and notes beside it which are published, so that a restart goes on from
// there. Throws Fatal if the segment is missing or damaged.
class SegmentReader final : public Batch {
 public:
  // `block` and `rows` are only memory to reuse.
  SegmentReader(const std::filesystem::path& folder, const Segment& segment, Buffer& block, std::vector<Row>& rows);

  bool done() const { return part_ == segment_.batches; }
  // False if the current batch was published before a restart; if true, rows() has it.
  bool load();
  void forget_rejections() { rejections_.clear(); }
  // The current batch is published. Returns what was rejected of it, and moves on to the next.
  std::vector<Rejection> advance();

  BatchId id() const override { return {segment_.writer, segment_.checkpoint, part_}; }
  std::optional<BatchId> previous() const override {
    return part_ == 0 ? segment_.previous : BatchId{segment_.writer, segment_.checkpoint, part_ - 1};
  }
  std::span<const Row> rows() const override { return rows_; }
  void reject(const Row& row, std::string_view error) override;
  void keep_rejections() override;
  void recall_rejections() override { rejections_ = kept_[part_]; }

 private:
  void read_receipts();
  void write_receipt(bool published);

  const Segment segment_;
  const SegmentFiles files_;
  Buffer& block_;
  std::vector<Row>& rows_;
  std::optional<OutputFile> segment_file_;
  std::optional<OutputFile> receipts_file_;
  size_t part_ = 0;
  size_t published_before_ = 0;  // batches, before this reader was made
  uint64_t next_offset_ = 0;
  std::vector<Rejection> rejections_;
  std::map<size_t, std::vector<Rejection>> kept_;  // by part
};

}  // namespace stormlite
