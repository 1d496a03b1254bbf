#pragma once

#include <filesystem>
#include <string_view>

#include "runtime/tuple/buffer.hpp"

namespace stormlite {

// A file that grows at its end. Every failure, such as a full disk, throws Fatal with the path and the cause.
class OutputFile {
 public:
  // Creates the file if it is missing.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  int fd() const { return fd_; }
  const std::filesystem::path& path() const { return path_; }
  uint64_t size() const { return size_; }

  void append(std::string_view bytes);
  void truncate(uint64_t size);
  // Replaces the contents of `into` with up to `bytes` bytes; with fewer only at the end of the file.
  std::string_view read(uint64_t offset, size_t bytes, Buffer& into) const;
  // Makes the contents durable, and the file's name too.
  void sync();

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  int fd_;
  uint64_t size_ = 0;
  uint64_t flushing_up_to_ = 0;
  bool name_synced_ = false;
};

}  // namespace stormlite
