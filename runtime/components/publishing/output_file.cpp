#include "runtime/components/publishing/output_file.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "runtime/sdk/types.hpp"

namespace stormlite {
namespace {

// The disk starts on each such stretch at once, which leaves little for a checkpoint to wait for.
constexpr uint64_t flush_stretch = uint64_t{4} << 20;

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), fd_(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (fd_ < 0) fail("open");
  size_ = flushing_up_to_ = ::lseek(fd_, 0, SEEK_END);
}

OutputFile::~OutputFile() { ::close(fd_); }

void OutputFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd_, bytes.data(), bytes.size());
    if (written < 0) fail("write to");
    bytes.remove_prefix(written);
    size_ += written;
  }
  if (const uint64_t whole = size_ - size_ % flush_stretch; whole > flushing_up_to_) {
    ::sync_file_range(fd_, flushing_up_to_, whole - flushing_up_to_, SYNC_FILE_RANGE_WRITE);
    flushing_up_to_ = whole;
  }
}

void OutputFile::truncate(uint64_t size) {
  if (size != size_ && ::ftruncate(fd_, size) != 0) fail("truncate");
  size_ = flushing_up_to_ = size;
}

std::string_view OutputFile::read(uint64_t offset, size_t bytes, Buffer& into) const {
  bytes = std::min(bytes, size_ - std::min(offset, size_));
  into.clear();
  const ssize_t got = ::pread(fd_, into.extend(bytes), bytes, offset);
  if (got < 0) fail("read");
  into.truncate(got);
  return into.view();
}

void OutputFile::sync() {
  if (::fdatasync(fd_) != 0) fail("sync");
  if (std::exchange(name_synced_, true)) return;
  const int folder = ::open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) fail("open the folder of");
  const bool synced = ::fsync(folder) == 0;
  ::close(folder);
  if (!synced) fail("sync the folder of");
}

void OutputFile::fail(std::string_view action) const {
  throw Fatal(with_errno(fmt::format("cannot {} {}", action, path_.string())));
}

}  // namespace stormlite
