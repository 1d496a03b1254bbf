#include "runtime/components/journal/journal.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>

#include <fmt/core.h>
#include <unistd.h>

#include "runtime/tuple/buffer.hpp"
#include "runtime/tuple/error.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite::journal {
namespace {

using Magic = std::array<char, 16>;
constexpr Magic magic{"stormlite-jnl-2"};  // the digit is the format's version

struct SegmentHeader {
  Magic magic;
  uint64_t start;
  Input input;
  uint64_t checksum = 0;

  uint64_t right_checksum() const {
    return hash_bytes({reinterpret_cast<const char*>(this), offsetof(SegmentHeader, checksum)});
  }
};

bool is_sound_header(std::string_view bytes) {
  if (bytes.size() < sizeof(SegmentHeader)) return false;
  const auto header = Reader(bytes).get<SegmentHeader>();
  return header.magic == magic && header.checksum == header.right_checksum();
}

constexpr uint64_t smallest_segment_bytes = 8 << 20;
constexpr uint64_t most_segments = 64;  // each is kept open

}  // namespace

Journal::Journal(std::filesystem::path folder, uint64_t limit, uint64_t committed)
    : folder_(std::move(folder)),
      limit_(limit),
      segment_bytes_(std::max(std::min(smallest_segment_bytes, limit / 4), limit / most_segments)),
      committed_(committed) {
  std::map<uint64_t, std::shared_ptr<Segment>> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().extension() != ".journal") continue;
    File file = File::open(entry.path(), O_RDWR);
    const std::string bytes = file.read_at(0, sizeof(SegmentHeader));
    if (bytes.empty()) continue;  // its writer was killed as it made it, and the next one will make it again
    if (!is_sound_header(bytes))
      throw Error(fmt::format("{} is damaged, or from another version of stormlite; --fresh starts again without it",
                              entry.path().string()));
    const auto header = load<SegmentHeader>(bytes.data());
    end_ = std::max<uint64_t>(end_, header.start + ::lseek(file.fd(), 0, SEEK_END) - sizeof header);
    found[header.start] = std::make_shared<Segment>(Segment{std::move(file), header.start, header.input});
  }
  for (auto& [start, segment] : found) segments_.push_back(std::move(segment));
  // A power cut can take bytes that were never synced, though a checkpoint has gone past them.
  if (end_ < committed) {
    end_ = committed;
    if (!segments_.empty()) add_segment(segments_.back()->input);
  }
  trim(committed);
}

std::shared_ptr<Journal::Segment> Journal::last_segment() const {
  const std::lock_guard lock(mutex_);
  return segments_.empty() ? nullptr : segments_.back();
}

std::optional<Input> Journal::last_input() const {
  const auto last = last_segment();
  return last ? std::optional(last->input) : std::nullopt;
}

void Journal::begin(Input input) {
  input.start = end_;
  if (const auto last = last_input(); last && last->start == input.start) input.previous_ended = last->previous_ended;
  add_segment(input);
}

void Journal::add_segment(const Input& input) {
  SegmentHeader header{magic, end_, input};
  header.checksum = header.right_checksum();
  File file = File::open(folder_ / fmt::format("{:016x}.journal", header.start), O_RDWR | O_CREAT);
  file.write({reinterpret_cast<const char*>(&header), sizeof header});
  folder_changed_ = true;
  const std::lock_guard lock(mutex_);
  if (!segments_.empty() && segments_.back()->start == header.start) segments_.pop_back();
  segments_.push_back(std::make_shared<Segment>(Segment{std::move(file), header.start, input}));
}

std::shared_ptr<Journal::Segment> Journal::writable_segment() {
  if (const auto last = last_segment(); end_ - last->start >= segment_bytes_) add_segment(last->input);
  return last_segment();
}

void Journal::append(std::string_view bytes) {
  const auto segment = writable_segment();
  try {
    segment->file.write(bytes);
  } catch (const Error&) {
    segment->file.truncate(sizeof(SegmentHeader) + end_ - segment->start);  // so that no half of a record stays
    throw;
  }
  end_ += bytes.size();
}

size_t Journal::append_with(const std::function<size_t(int, size_t)>& write) {
  const auto segment = writable_segment();
  const size_t added = write(segment->file.fd(), segment->start + segment_bytes_ - end_);
  end_ += added;
  return added;
}

void Journal::make_durable(uint64_t offset) {
  if (offset <= durable_) return;
  const auto segments = [this] {
    const std::lock_guard lock(mutex_);
    return segments_;
  }();
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    (*segment)->file.sync();
    if ((*segment)->start <= durable_) break;
  }
  if (std::exchange(folder_changed_, false)) sync_folder(folder_);
  durable_ = end_;
}

size_t Journal::read(uint64_t input, uint64_t offset, std::span<char> to) const {
  const uint64_t at = input + offset;
  const uint64_t end = end_;
  std::shared_ptr<Segment> segment;
  for (const std::lock_guard lock(mutex_); const auto& each : segments_)
    if (each->start <= at) segment = each;
  if (at >= end || !segment || segment->input.start != input) return 0;
  const ssize_t got = TEMP_FAILURE_RETRY(::pread(segment->file.fd(), to.data(), std::min<uint64_t>(to.size(), end - at),
                                                 sizeof(SegmentHeader) + at - segment->start));
  if (got < 0) throw Error(with_errno("cannot read " + segment->file.path().string()));
  return got;
}

std::optional<Input> Journal::input_after(uint64_t input) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(segments_, [&](const auto& each) { return each->input.start > input; });
  return found == segments_.end() ? std::nullopt : std::optional((*found)->input);
}

void Journal::trim(uint64_t committed) {
  committed_ = committed;
  std::vector<std::shared_ptr<Segment>> spent;
  for (const std::lock_guard lock(mutex_); segments_.size() > 1 && segments_[1]->start <= committed;
       segments_.pop_front())
    spent.push_back(segments_.front());
  for (const auto& segment : spent) std::filesystem::remove(segment->file.path());
}

}  // namespace stormlite::journal
