// A log is a run of bytes that only grows. Rotation moves it from file to file, by renaming, copying and compressing,
// so it is known by what it holds: its first bytes, and the last ones that were seen.
#pragma once

#include "runtime/components/file_spout/reading.hpp"
#include "runtime/components/file_spout/survey.hpp"

namespace stormlite::files {

inline constexpr size_t mark_bytes = 256;

struct Marks {
  static Marks of(Source& content, uint64_t reach);

  bool are_in(Source& content) const;
  // Whether the one start is a prefix of the other.
  bool start_like(std::string_view other) const { return head.starts_with(other) || other.starts_with(head); }
  void extend(uint64_t offset, std::string_view bytes);

  std::string head;
  uint64_t reach = 0;
  std::string tail;  // the bytes before `reach`
};

struct SavedLog {
  std::string path;
  FileId id;  // of the file that holds it; none after that was truncated
  Marks marks;
  records::Cursor cursor;
  uint32_t partition = 0;
  int64_t known_since = 0;  // on the clock of files
  bool packed = false;
  bool rotated = false;
  bool refused = false;   // it is not in the spout's format, and was made a dead letter
  bool foreign = false;   // its file is taken for another program's, and is not read
  bool finished = false;  // it was read to its very end, as last seen
  Sighting seen;
};

class Log final : private Source {
 public:
  Log(const Reading& reading, SavedLog saved);

  // Looks at the open file, which goes on working when its name has gone.
  void look_at_open_file();
  // What a survey said of its file. Throws Error if that cannot be opened.
  void observe(const std::optional<Sighting>& file);

  // Loses its file if that no longer holds the marks.
  void verify();
  // Whether the other file holds this log, or the start of it, as a copy does while it is made.
  bool is_copied_in(Content& other) const;
  // Takes the other file if it has lost its own and that one has its marks. A `shorter` one need only start alike.
  bool move_to(std::unique_ptr<Content>& other, const Sighting& file, bool shorter);

  // Returns true if it has more to give right now.
  bool read(SpoutOutput& out);
  // Closes the file of a log that is caught up, or of any if `crowded`, until it is needed.
  void rest(bool crowded);

  bool is_lost() const { return lost_since_.has_value(); }
  bool is_open() const { return content_ != nullptr; }
  bool is_listed() const { return listed_; }
  bool is_due() const;
  bool is_over() const { return over_; }
  bool lacks_header() const;
  Flow flow() const;
  uint64_t lag() const;
  int64_t known_since() const { return saved_.known_since; }
  const std::string& family() const { return family_; }
  const FileId& id() const { return saved_.id; }
  const Marks& marks() const { return saved_.marks; }
  const std::string& path() const { return saved_.path; }
  uint32_t partition() const { return saved_.partition; }
  SavedLog saved() const;

 private:
  size_t read(uint64_t offset, std::span<char> to) override;
  void notice(const Sighting& file);
  bool open();
  void lose(bool truncated);
  void close_reader();
  void give_up(SpoutOutput& out);
  bool is_quiet_for(Duration time) const { return reading_.context.now() - changed_at_ >= time; }
  bool is_done() const { return saved_.finished || saved_.refused || saved_.foreign; }
  bool is_complete() const;
  std::string name() const { return reading_.name_of(saved_.path); }

  const Reading& reading_;
  SavedLog saved_;
  std::string family_;
  std::unique_ptr<Content> content_;
  std::optional<Text> text_;
  std::optional<records::RecordReader> reader_;
  Instant changed_at_;
  std::optional<Instant> lost_since_;
  std::string fault_;    // why it could not be read, until that becomes a dead letter
  bool listed_ = true;   // the last survey had its file
  bool looked_ = false;  // at its file, since the spout was made
  bool unread_ = false;
  bool over_ = false;
};

}  // namespace stormlite::files
