#include "runtime/sdk/file.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <unistd.h>

#include "runtime/tuple/error.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite {

File File::open(const std::filesystem::path& path, int flags, mode_t mode) {
  File file(::open(path.c_str(), flags | O_CLOEXEC, mode), path);
  if (!file.is_open()) file.fail("open");
  return file;
}

std::optional<File> File::open_if_present(const std::filesystem::path& path, int flags) {
  File file(::open(path.c_str(), flags | O_CLOEXEC), path);
  if (file.is_open()) return file;
  if (errno != ENOENT) file.fail("open");
  return std::nullopt;
}

File::File(File&& other) noexcept : fd_(other.release()), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  File taken(std::move(other));
  std::swap(fd_, taken.fd_);
  std::swap(path_, taken.path_);
  return *this;
}

File::~File() {
  if (is_open()) ::close(fd_);
}

int File::release() { return std::exchange(fd_, -1); }

struct stat File::facts() const {
  struct stat facts{};
  if (::fstat(fd_, &facts) != 0) fail("examine");
  return facts;
}

std::string File::read_at(uint64_t offset, size_t most) const {
  std::string bytes(most, '\0');
  size_t filled = 0;
  while (filled < most) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pread(fd_, &bytes[filled], most - filled, offset + filled));
    if (count < 0) fail("read");
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd_, bytes.data(), bytes.size()));
    if (count < 0) fail("write");
    bytes.remove_prefix(count);
  }
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pwrite(fd_, bytes.data(), bytes.size(), offset));
    if (count < 0) fail("write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

void File::truncate(uint64_t length) const {
  if (::ftruncate(fd_, static_cast<off_t>(length)) != 0) fail("truncate");
}

void File::sync() const {
  if (::fdatasync(fd_) != 0) fail("sync");
}

void File::fail(std::string_view verb) const {
  throw Error(with_errno("cannot " + std::string(verb) + " " + path_.string()));
}

uint64_t hash_of_ends(const File& file, uint64_t length, uint64_t end_bytes) {
  const uint64_t part = std::min(length, end_bytes);
  return hash_bytes(file.read_at(length - part, part), hash_bytes(file.read_at(0, part)));
}

void sync_folder(const std::filesystem::path& folder) { File::open(folder, O_RDONLY | O_DIRECTORY).sync(); }

void replace_durably(const std::filesystem::path& file, std::string_view content) {
  const File draft = File::open(file.string() + ".new", O_WRONLY | O_CREAT | O_TRUNC);
  draft.write(content);
  draft.sync();
  std::filesystem::rename(draft.path(), file);
  sync_folder(file.parent_path());
}

}  // namespace stormlite
