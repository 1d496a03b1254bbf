#include "runtime/components/file_spout/content.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>
#include <zlib.h>

namespace stormlite::files {
namespace {

constexpr size_t block_bytes = 64 << 10;

// How far to step over what cannot be converted, so as to stay in step with the characters.
size_t code_unit_bytes(const std::string& encoding) {
  for (const char* wide : {"UTF-16", "UTF16", "UCS-2", "UTF-32", "UTF32", "UCS-4"})
    if (strncasecmp(encoding.c_str(), wide, std::strlen(wide)) == 0) return std::strpbrk(wide, "34") ? 4 : 2;
  return 1;
}

iconv_t converter_from(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (std::bit_cast<intptr_t>(converter) == -1)
    throw Error(fmt::format(R"(there is no encoding "{}"; `iconv -l` lists them, such as "windows-1252")", encoding));
  return converter;
}

}  // namespace

void check_encoding(const std::string& encoding) {
  if (!encoding.empty()) iconv_close(converter_from(encoding));
}

File reopened(const File& file) {
  return File(File::open(fmt::format("/proc/self/fd/{}", file.fd()), O_RDONLY).release(), file.path());
}

size_t StreamSource::read(uint64_t offset, std::span<char> to) {
  if (offset < position_) {
    rewind();
    position_ = 0;
  }
  for (std::string passed; position_ < offset; heartbeat_()) {
    passed.resize(std::min<uint64_t>(block_bytes, offset - position_));
    const size_t got = read_next(passed);
    if (got == 0) return 0;
    position_ += got;
  }
  const size_t got = read_next(to);
  position_ += got;
  return got;
}

class Content::Gunzip final : public StreamSource {
 public:
  Gunzip(const File& file, const Heartbeat& heartbeat) : StreamSource(heartbeat), name_(file.path()) {
    stream_.reset(gzdopen(reopened(file).release(), "r"));
    if (!stream_) throw std::bad_alloc();
    gzbuffer(stream_.get(), block_bytes / 2);
  }

  uint64_t progress() const { return gzoffset(stream_.get()); }

 private:
  void rewind() override {
    gzrewind(stream_.get());
    cut_short_ = false;
  }

  size_t read_next(std::span<char> to) override {
    const int got = gzread(stream_.get(), to.data(), to.size());
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    cut_short_ |= status == Z_BUF_ERROR;
    if (got > 0) return got;
    if (status == Z_OK && !cut_short_) return 0;
    if (status == Z_ERRNO) throw Fatal(with_errno("cannot read " + name_));
    throw records::Unreadable(
        fmt::format("cannot read {}: its gzip data is {}", name_, cut_short_ ? "cut short" : "damaged"));
  }

  std::string name_;
  bool cut_short_ = false;  // from 1.3.2 on, zlib says so once, and forgets it at the next read
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_{nullptr, gzclose};
};

Content::Content(File file, const Heartbeat& heartbeat) : file_(std::move(file)) {
  if (is_gzip(file_.read_at(0, 2))) gunzip_ = std::make_unique<Gunzip>(file_, heartbeat);
}

Content::~Content() = default;

size_t Content::read(uint64_t offset, std::span<char> to) {
  if (gunzip_) return gunzip_->read(offset, to);
  const ssize_t got = TEMP_FAILURE_RETRY(::pread(file_.fd(), to.data(), to.size(), offset));
  if (got < 0) throw Fatal(with_errno("cannot read " + file_.path().string()));
  reach_ = offset + got;
  return got;
}

uint64_t Content::progress() const { return gunzip_ ? gunzip_->progress() : reach_; }

Transcoder::Transcoder(Source& from, const std::string& encoding, Heartbeat heartbeat)
    : StreamSource(std::move(heartbeat)),
      from_(from),
      converter_(converter_from(encoding)),
      unit_bytes_(code_unit_bytes(encoding)) {}

void Transcoder::rewind() {
  iconv(converter_, nullptr, nullptr, nullptr, nullptr);
  raw_ = converted_ = "";
  taken_ = given_ = 0;
}

size_t Transcoder::read_next(std::span<char> to) {
  while (given_ == converted_.size())
    if (!convert_more()) return 0;
  const size_t got = converted_.copy(to.data(), to.size(), given_);
  given_ += got;
  return got;
}

// Some encodings hold a letter back until they have seen whether an accent follows it.
std::string Transcoder::finish() {
  if (unit_bytes_ == 1) {
    std::array<char, 16> held;
    char* out = held.data();
    size_t out_left = held.size();
    iconv(converter_, nullptr, nullptr, &out, &out_left);
    converted_.append(held.data(), out);
  }
  return raw_;
}

void Transcoder::heed_mark(std::string_view start) {
  // A mark of UTF-32 begins as one of UTF-16 does.
  const bool is_utf16 = unit_bytes_ != 4 && (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"));
  if (!is_utf16 && !start.starts_with(records::byte_order_mark)) return;
  const std::string marked = is_utf16 ? "UTF-16" : "UTF-8";
  iconv_close(std::exchange(converter_, converter_from(marked)));
  unit_bytes_ = code_unit_bytes(marked);
}

bool Transcoder::convert_more() {
  const std::string more = read_text(from_, taken_, block_bytes);
  if (more.empty()) return false;
  if (taken_ == 0) heed_mark(more);
  taken_ += more.size();
  raw_ += more;
  converted_.resize(8 * raw_.size());
  char* in = raw_.data();
  char* out = converted_.data();
  size_t in_left = raw_.size();
  size_t out_left = converted_.size();
  while (iconv(converter_, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ) {
    const size_t passed = std::min({unit_bytes_, in_left, out_left});
    if (passed == 0) break;
    out = std::copy_n(std::exchange(in, in + passed), passed, out);
    in_left -= passed;
    out_left -= passed;
  }
  raw_.erase(0, raw_.size() - in_left);
  converted_.resize(converted_.size() - out_left);
  given_ = 0;
  return true;
}

std::string read_text(Source& source, uint64_t offset, size_t most) {
  std::string text(most, '\0');
  size_t filled = 0;
  for (size_t got = 1; got > 0 && filled < most; filled += got)
    got = source.read(offset + filled, std::span(text).subspan(filled));
  text.resize(filled);
  return text;
}

Extent measure(Source& source, uint64_t end, const Heartbeat& heartbeat) {
  for (Extent extent;; heartbeat()) {
    const std::string block = read_text(source, extent.bytes, std::min<uint64_t>(block_bytes, end - extent.bytes));
    if (block.empty()) return extent;
    extent.bytes += block.size();
    extent.lines += std::ranges::count(block, '\n');
  }
}

}  // namespace stormlite::files
