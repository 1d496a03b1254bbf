#include "runtime/components/publishing/output_file.hpp"

#include <algorithm>

#include <unistd.h>

namespace stormlite {
namespace {

// The disk starts on each such stretch at once, which leaves little for a checkpoint to wait for.
constexpr uint64_t flush_stretch = uint64_t{4} << 20;

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path) {
  fatally([&] {
    file_ = File::open(path, O_RDWR | O_CREAT | O_APPEND, 0666);
    size_ = flushing_up_to_ = file_.size();
  });
}

void OutputFile::append(std::string_view bytes) {
  fatally([&] { file_.write(bytes); });
  size_ += bytes.size();
  if (const uint64_t whole = size_ - size_ % flush_stretch; whole > flushing_up_to_) {
    ::sync_file_range(fd(), flushing_up_to_, whole - flushing_up_to_, SYNC_FILE_RANGE_WRITE);
    flushing_up_to_ = whole;
  }
}

void OutputFile::truncate(uint64_t size) {
  if (size != size_) fatally([&] { file_.truncate(size); });
  size_ = flushing_up_to_ = size;
}

std::string_view OutputFile::read(uint64_t offset, size_t bytes, Buffer& into) const {
  bytes = std::min(bytes, size_ - std::min(offset, size_));
  into.clear();
  const ssize_t got = ::pread(fd(), into.extend(bytes), bytes, offset);
  if (got < 0) throw Fatal(with_errno("cannot read " + path().string()));
  into.truncate(got);
  return into.view();
}

void OutputFile::sync() {
  fatally([&] {
    file_.sync();
    if (!std::exchange(name_synced_, true)) sync_folder(path().parent_path());
  });
}

}  // namespace stormlite
