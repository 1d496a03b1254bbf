#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <sys/stat.h>

namespace stormlite {

// Owns a file descriptor. A failure throws Error with the path and the system's cause.
class File {
 public:
  File() = default;
  // Takes over a descriptor, which may be -1. `name` is for error messages.
  explicit File(int descriptor, std::filesystem::path name = {}) : fd_(descriptor), path_(std::move(name)) {}
  // `flags` are those of open(2); O_CLOEXEC is added.
  static File open(const std::filesystem::path& path, int flags, mode_t mode = 0600);
  static std::optional<File> open_if_present(const std::filesystem::path& path, int flags = O_RDONLY);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int fd() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  const std::filesystem::path& path() const { return path_; }
  // Hands the descriptor to the caller.
  int release();

  struct stat facts() const;
  uint64_t size() const { return facts().st_size; }
  // Fewer than `most` bytes only at the end of the file.
  std::string read_at(uint64_t offset, size_t most) const;
  std::string read_all() const { return read_at(0, size()); }
  // Each writes all the bytes.
  void write(std::string_view bytes) const;
  void write_at(uint64_t offset, std::string_view bytes) const;
  void truncate(uint64_t length) const;
  void sync() const;

 private:
  [[noreturn]] void fail(std::string_view verb) const;

  int fd_ = -1;
  std::filesystem::path path_;
};

// Tells files apart cheaply: a hash of up to `end_bytes` at each end of the first `length` bytes.
uint64_t hash_of_ends(const File& file, uint64_t length, uint64_t end_bytes);

// Makes the creation, renaming and removal of the folder's files durable.
void sync_folder(const std::filesystem::path& folder);

// After a crash the file, which only its owner can read, has its old content or the new.
void replace_durably(const std::filesystem::path& file, std::string_view content);

}  // namespace stormlite
