// What is in a file: its bytes, unpacked if it is gzip, then converted if it has an "encoding".
#pragma once

#include <iconv.h>

#include "runtime/components/records/record_reader.hpp"
#include "runtime/sdk/file.hpp"

namespace stormlite::files {

using records::Source;

// Called now and then during long reads that emit nothing.
using Heartbeat = std::function<void()>;

inline bool is_gzip(std::string_view start) { return start.starts_with("\x1F\x8B"); }

// The same file, even if it has lost its name, with a position of its own.
File reopened(const File& file);

// A source that cannot seek, and reaches an offset by reading up to it.
class StreamSource : public Source {
 public:
  explicit StreamSource(Heartbeat heartbeat) : heartbeat_(std::move(heartbeat)) {}
  size_t read(uint64_t offset, std::span<char> to) final;

 private:
  virtual size_t read_next(std::span<char> to) = 0;
  virtual void rewind() = 0;

  Heartbeat heartbeat_;
  uint64_t position_ = 0;
};

// Damaged gzip throws Unreadable.
class Content final : public Source {
 public:
  Content(File file, const Heartbeat& heartbeat);
  ~Content() override;

  size_t read(uint64_t offset, std::span<char> to) override;
  const File& file() const { return file_; }
  bool is_packed() const { return gunzip_ != nullptr; }
  // How far into the file itself it has read.
  uint64_t progress() const;

 private:
  class Gunzip;

  File file_;
  std::unique_ptr<Gunzip> gunzip_;
  uint64_t reach_ = 0;
};

// Converts to UTF-8. Bytes that are not valid in the encoding pass unaltered. A byte-order mark overrules it.
class Transcoder final : public StreamSource {
 public:
  Transcoder(Source& from, const std::string& encoding, Heartbeat heartbeat);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() override { iconv_close(converter_); }

  std::string finish() override;

 private:
  size_t read_next(std::span<char> to) override;
  void rewind() override;
  bool convert_more();
  void heed_mark(std::string_view start);

  Source& from_;
  iconv_t converter_;
  size_t unit_bytes_;
  uint64_t taken_ = 0;
  std::string raw_;
  std::string converted_;
  size_t given_ = 0;  // of converted_
};

// The UTF-8 text of some bytes, which an empty `encoding` leaves as they are.
class Text final : public Source {
 public:
  Text(Source& bytes, const std::string& encoding, const Heartbeat& heartbeat) : bytes_(bytes) {
    if (!encoding.empty()) transcoder_.emplace(bytes, encoding, heartbeat);
  }
  size_t read(uint64_t offset, std::span<char> to) override {
    return transcoder_ ? transcoder_->read(offset, to) : bytes_.read(offset, to);
  }
  std::string finish() override { return transcoder_ ? transcoder_->finish() : ""; }

 private:
  Source& bytes_;
  std::optional<Transcoder> transcoder_;
};

// Fewer than `most` bytes only at the end.
std::string read_text(Source& source, uint64_t offset, size_t most);

struct Extent {
  uint64_t bytes = 0;
  uint64_t lines = 0;
};
// Reads from the start up to `end`.
Extent measure(Source& source, uint64_t end, const Heartbeat& heartbeat);

// Throws Error if there is no such encoding.
void check_encoding(const std::string& encoding);

}  // namespace stormlite::files
