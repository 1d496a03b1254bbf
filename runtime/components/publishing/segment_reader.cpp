#include "runtime/components/publishing/segment_reader.hpp"

#include <fmt/core.h>

#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

struct Receipt {
  size_t part = 0;
  bool published = false;
  uint64_t next_offset = 0;
  std::vector<Rejection> rejections;
};

[[noreturn]] void throw_lost(const std::filesystem::path& file, std::string_view how) {
  throw Fatal(fmt::format("{} holds output that is not published yet, and is {}; start again with --fresh",
                          file.string(), how));
}

}  // namespace

SegmentReader::SegmentReader(const std::filesystem::path& folder, const Segment& segment, Buffer& block,
                             std::vector<Row>& rows)
    : segment_(segment), files_(folder, segment), block_(block), rows_(rows) {
  if (exists(files_.receipts)) read_receipts();
  if (exists(files_.published)) {
    published_before_ = segment_.batches;
  } else {
    if (!exists(files_.rows)) throw_lost(files_.rows, "missing");
    segment_file_.emplace(files_.rows);
  }
}

void SegmentReader::read_receipts() {
  receipts_file_.emplace(files_.receipts);
  uint64_t offset = 0;
  while (const auto bytes = read_block(*receipts_file_, offset, block_)) {
    auto receipt = unpacked<Receipt>(*bytes);
    kept_[receipt.part] = std::move(receipt.rejections);
    if (!receipt.published) continue;
    published_before_ = receipt.part + 1;
    next_offset_ = receipt.next_offset;
  }
  receipts_file_->truncate(offset);  // a kill can leave half a receipt
}

bool SegmentReader::load() {
  if (part_ < published_before_) {
    recall_rejections();
    return false;
  }
  const auto bytes = read_block(*segment_file_, next_offset_, block_);
  if (!bytes) throw_lost(files_.rows, "damaged");
  decode_rows(*bytes, rows_);
  return true;
}

void SegmentReader::reject(const Row& row, std::string_view error) {
  rejections_.push_back({row.stream, std::string(row.values.encoded()), std::string(error),
                         std::string(row.place.prefix), row.place.position});
}

void SegmentReader::keep_rejections() {
  if (rejections_.empty() && !kept_.contains(part_)) return;
  kept_[part_] = rejections_;
  write_receipt(false);
}

std::vector<Rejection> SegmentReader::advance() {
  const bool last = part_ + 1 == segment_.batches;
  if (part_ >= published_before_ && (!last || !rejections_.empty())) write_receipt(true);
  if (last && segment_file_) {
    rename(files_.rows, files_.published);
    segment_file_->truncate(0);
  }
  kept_.erase(part_++);
  return std::exchange(rejections_, {});
}

void SegmentReader::write_receipt(bool published) {
  if (!receipts_file_) receipts_file_.emplace(files_.receipts);
  append_block(*receipts_file_, packed(Receipt{part_, published, next_offset_, rejections_}));
  // Losing any other receipt to a power cut only offers the batch again.
  if (!published || !rejections_.empty()) receipts_file_->sync();
}

}  // namespace stormlite
