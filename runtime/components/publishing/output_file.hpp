#pragma once

#include "runtime/sdk/file.hpp"
#include "runtime/sdk/types.hpp"
#include "runtime/tuple/buffer.hpp"

namespace stormlite {

// Makes an Error of the action Fatal. A plain one would be blamed on the tuple in hand.
auto fatally(const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Fatal(error.what());
  }
}

// A file that grows at its end. Every failure, such as a full disk, throws Fatal with the path and the cause.
class OutputFile {
 public:
  // Creates the file if it is missing.
  explicit OutputFile(const std::filesystem::path& path);

  const File& file() const { return file_; }
  int fd() const { return file_.fd(); }
  const std::filesystem::path& path() const { return file_.path(); }
  uint64_t size() const { return size_; }

  void append(std::string_view bytes);
  void truncate(uint64_t size);
  // Replaces the contents of `into` with up to `bytes` bytes; with fewer only at the end of the file.
  std::string_view read(uint64_t offset, size_t bytes, Buffer& into) const;
  // Makes the contents durable, and the file's name too.
  void sync();

 private:
  File file_;
  uint64_t size_ = 0;
  uint64_t flushing_up_to_ = 0;
  bool name_synced_ = false;
};

}  // namespace stormlite
