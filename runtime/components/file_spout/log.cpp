#include "runtime/components/file_spout/log.hpp"

#include <fmt/core.h>

namespace stormlite::files {
namespace {

using namespace std::chrono_literals;
using records::RecordReader;

// A writer goes on with a rotated file until it is told of the rotation.
constexpr Duration writers_grace = 5s;
// How long a file is kept open after it was moved to where no survey looks.
constexpr Duration strayed_grace = 5min;
// A survey can miss a file that is being renamed, so a lost log waits for several.
constexpr Duration search_time = 1s;
// Enough to tell apart, without unpacking them, generations that begin with one long header.
constexpr size_t compared_bytes = 16 << 10;

}  // namespace

Marks Marks::of(Source& content, uint64_t reach) {
  const uint64_t size = std::min<uint64_t>(reach, mark_bytes);
  return {read_text(content, 0, mark_bytes), reach, read_text(content, reach - size, size)};
}

bool Marks::are_in(Source& content) const {
  return read_text(content, 0, head.size()) == head && read_text(content, reach - tail.size(), tail.size()) == tail;
}

void Marks::extend(uint64_t offset, std::string_view bytes) {
  const uint64_t end = offset + bytes.size();
  if (offset <= head.size() && end > head.size()) head += bytes.substr(head.size() - offset, mark_bytes - head.size());
  if (bytes.empty() || end <= reach) return;
  if (offset > reach) tail.clear();
  tail += bytes.substr(bytes.size() - std::min<uint64_t>({end - reach, bytes.size(), mark_bytes}));
  tail.erase(0, tail.size() - std::min(tail.size(), mark_bytes));
  reach = end;
}

Log::Log(const Reading& reading, SavedLog saved)
    : reading_(reading),
      saved_(std::move(saved)),
      family_(saved_.rotated ? family_of(saved_.path) : without_rotation_suffix(saved_.path)),
      changed_at_(reading.context.now()) {
  if (saved_.id == FileId{}) lost_since_ = changed_at_;
}

void Log::look_at_open_file() {
  if (content_) notice(Sighting::of(content_->file()));
}

void Log::observe(const std::optional<Sighting>& file) {
  if (file ? file->path != saved_.path : listed_) changed_at_ = reading_.context.now();
  listed_ = file.has_value();
  if (!file) {
    if (!content_ && !is_lost()) lose(false);
    return;
  }
  lost_since_.reset();
  saved_.rotated |= file->rotated || file->path != saved_.path;
  if (file->path != saved_.path) {
    saved_.path = file->path;
    if (reader_) reader_->rename(name());
  }
  notice(*file);
}

void Log::notice(const Sighting& file) {
  if (!file.is_same_as(saved_.seen) || (!looked_ && !saved_.finished)) {
    if (saved_.packed) content_.reset();  // its stream is of the file as it was
    if (content_)
      verify();
    else if (!open())
      return;
    if (is_lost()) return;
    saved_.finished = saved_.finished && file.size == saved_.seen.size;
    unread_ = !is_done();
    fault_.clear();
    changed_at_ = reading_.context.now();
  }
  looked_ = true;
  saved_.seen = {.size = file.size, .modified = file.modified, .deleted = file.deleted};
}

// False if the name has just gone to another file; the next survey will tell where this one is.
bool Log::open() {
  auto file = File::open_if_present(saved_.path);
  if (!file || Sighting::of(*file).id != saved_.id) return false;
  content_ = std::make_unique<Content>(std::move(*file), reading_.heartbeat);
  if (!saved_.marks.are_in(*content_)) lose(true);
  return true;
}

void Log::verify() {
  if (content_ && !saved_.packed && !saved_.marks.are_in(*content_)) lose(true);
}

bool Log::is_copied_in(Content& other) const try {
  auto file = content_ ? reopened(content_->file()) : File::open_if_present(saved_.path);
  if (!file || Sighting::of(*file).id != saved_.id) return true;  // it is on the move, and the next survey will tell
  Content own(std::move(*file), reading_.heartbeat);
  if (!read_text(own, 0, compared_bytes).starts_with(read_text(other, 0, compared_bytes))) return false;
  const uint64_t size =
      other.is_packed() ? measure(other, records::no_end, reading_.heartbeat).bytes : other.file().size();
  return Marks::of(other, size).are_in(own);
} catch (const records::Unreadable&) {
  return true;  // gzip is still at work
}

void Log::lose(bool truncated) {
  if (truncated) saved_.id = {};
  lost_since_ = reading_.context.now();
  content_.reset();
}

bool Log::move_to(std::unique_ptr<Content>& other, const Sighting& file, bool shorter) {
  if (!is_lost() || saved_.packed) return false;
  Marks& marks = saved_.marks;
  if (!marks.are_in(*other)) {
    if (!shorter || saved_.id != FileId{}) return false;
    // We may have seen what was written between the copying and the truncation, and so be past the copy's end.
    if (!read_text(*other, std::max<uint64_t>(marks.reach, marks.head.size()) - 1, 1).empty()) return false;
    marks = Marks::of(*other, 0);
  }
  content_ = std::move(other);
  saved_.id = file.id;
  saved_.packed = content_->is_packed();
  saved_.finished = saved_.foreign = false;
  saved_.seen = file;
  looked_ = true;
  unread_ = !saved_.refused;
  observe(file);
  return true;
}

// The marks are checked after reading, so that no byte of a rewritten file is taken for the old one's.
size_t Log::read(uint64_t offset, std::span<char> to) {
  if (!content_) return 0;
  const size_t got = content_->read(offset, to);
  verify();
  if (is_lost()) return 0;
  saved_.marks.extend(offset, {to.data(), got});
  return got;
}

bool Log::is_complete() const {
  return !is_lost() && (saved_.packed || ((saved_.rotated || !listed_) && is_quiet_for(writers_grace)));
}

bool Log::is_due() const {
  if (is_lost()) return !over_ && (unread_ || reading_.context.now() - *lost_since_ >= search_time);
  if (!fault_.empty()) return !saved_.packed || is_quiet_for(writers_grace);  // gzip may be on its way in
  return unread_ || (!is_done() && is_complete());
}

bool Log::read(SpoutOutput& out) {
  out.set_flow(saved_.partition, Flow::active);
  out.set_partition(saved_.partition);
  if (!fault_.empty()) {
    out.reject("", name(), std::exchange(fault_, {}));
    saved_.refused = !saved_.packed;
    saved_.finished = true;
    return false;
  }
  if (is_lost() && !unread_) {
    give_up(out);
    return false;
  }
  try {
    if (!content_ && !is_lost() && !open()) {
      lose(false);
      return false;
    }
    if (!reader_) {
      text_.emplace(static_cast<Source&>(*this), reading_.encoding, reading_.heartbeat);
      const auto file = [this] { return content_ ? reopened(content_->file()) : File::open("/dev/null", O_RDONLY); };
      reader_.emplace(reading_.context, reading_.format, reading_.provenance(saved_.path, file), saved_.cursor);
    }
    const bool complete = is_complete();
    unread_ = reader_->read(*text_, out, complete) == RecordReader::Stop::more;
    if (!unread_ && complete && !is_lost()) saved_.finished = true;
  } catch (const records::Unreadable& error) {
    fault_ = error.what();
    unread_ = false;
    close_reader();
    content_.reset();
  }
  return unread_;
}

void Log::give_up(SpoutOutput& out) {
  over_ = true;
  if (is_done()) return;
  if (reader_) reader_->reject_rest(out, "the file was truncated or removed in the middle of this record");
  const uint64_t read = reader_ ? reader_->reach() : saved_.cursor.offset;
  const uint64_t seen = std::max(saved_.seen.size, saved_.marks.reach);
  reading_.context.report(
      "gap", fmt::format("{} was {} and no copy of it was found: {}whatever was written after byte {} is lost", name(),
                         saved_.id == FileId{} ? "truncated" : "removed",
                         seen > read ? fmt::format("{} bytes were seen but not read, and ", seen - read) : "",
                         std::max(seen, read)));
}

void Log::rest(bool crowded) {
  if (is_lost() || !content_) return;
  const bool in_use = !is_done() && (!crowded || (unread_ && reader_));
  // A file that no survey lists could never be opened again.
  const bool irreplaceable = !listed_ && !(is_done() && (saved_.seen.deleted || is_quiet_for(strayed_grace)));
  if (in_use || irreplaceable) return;
  close_reader();
  content_.reset();
}

void Log::close_reader() {
  if (reader_) saved_.cursor = reader_->cursor();
  reader_.reset();
  text_.reset();
}

bool Log::lacks_header() const {
  return reading_.format.syntax == records::Syntax::csv && flow() == Flow::idle && reader_ && !reader_->cursor().table;
}

Flow Log::flow() const {
  if (over_ || is_done()) return Flow::ended;
  return unread_ || is_lost() ? Flow::active : Flow::idle;
}

uint64_t Log::lag() const {
  if (!unread_) return 0;
  const records::Cursor& cursor = reader_ ? reader_->cursor() : saved_.cursor;
  const bool converted = saved_.packed || !reading_.encoding.empty();
  const uint64_t done = !converted ? std::max(cursor.offset, cursor.first_wanted) : content_ ? content_->progress() : 0;
  return saved_.seen.size - std::min(saved_.seen.size, done);
}

SavedLog Log::saved() const {
  SavedLog state = saved_;
  if (reader_) state.cursor = reader_->cursor();
  return state;
}

}  // namespace stormlite::files
