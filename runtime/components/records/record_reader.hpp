#pragma once

#include "runtime/components/records/record_parser.hpp"
#include "runtime/sdk/spout.hpp"

namespace stormlite::records {

// Bytes to read records from.
class Source {
 public:
  virtual ~Source() = default;
  // Returns 0 if there is nothing at the offset, for now or for good.
  virtual size_t read(uint64_t offset, std::span<char> to) = 0;
  // Tells it that no more will come, after which it may have a little more to read. Returns the bytes at its end that
  // are only a part of a character.
  virtual std::string finish() { return {}; }
};

inline constexpr uint64_t no_end = UINT64_MAX;

// All that a reader needs to go on from between two records. It is stored in checkpoints.
struct Cursor {
  uint64_t offset = 0;
  uint64_t lines = 0;  // line ends between `counted_from` and `offset`
  uint64_t counted_from = 0;
  uint64_t first_wanted = 0;  // records that begin before this offset are passed over
  bool mid_line = false;      // the rest of the present line is passed over
  std::optional<char> line_end;
  std::optional<Table> table;
};

// Where the records come from, for messages.
struct Provenance {
  std::string name;
  // The number of line ends before an offset. Only asked once a reader that jumped there meets a bad record.
  std::function<uint64_t(uint64_t offset)> lines_before;
};

// The input as a whole cannot be read in this format.
class Unreadable : public Fatal {
 public:
  using Fatal::Fatal;
};

// Emits an input's records, a message each, and makes a dead letter of each one that is bad.
class RecordReader {
 public:
  enum class Stop {
    more,  // out of room, or it is another's turn
    dry,   // no whole record is left
  };

  RecordReader(Context& context, const Format& format, Provenance from, Cursor cursor);

  // Reads the records that begin before `end`. If the source is `complete`, its last line needs no line end.
  Stop read(Source& source, SpoutOutput& out, bool complete, uint64_t end = no_end);
  // Makes a dead letter of what is left after read() ran dry, if anything is.
  void reject_rest(SpoutOutput& out, std::string_view why);

  const Cursor& cursor() const { return cursor_; }
  // How far it has read, an unfinished record included.
  uint64_t reach() const { return cursor_.offset + unread_.size(); }
  void rename(std::string name) { from_.name = std::move(name); }

 private:
  bool fill(Source& source);
  void advance(size_t bytes, size_t lines);
  // Each returns false if it needs more bytes.
  bool pass_preamble(bool at_end);
  bool pass_unwanted(bool at_end);
  bool pass_unwanted_rows(bool at_end);
  bool pass_rest_of_line();
  bool emit_records(SpoutOutput& out, bool at_end, uint64_t end);
  bool emit_row(SpoutOutput& out, bool at_end);

  void reject_cut_record(SpoutOutput& out);
  void report_doubt(std::string_view content);
  bool emit_usual_json(SpoutOutput& out);
  void emit_json(SpoutOutput& out, std::string_view line);
  void reject(SpoutOutput& out, std::string_view record, std::string_view why);
  void set_place(SpoutOutput& out, uint64_t line);

  Context& context_;
  const Format& format_;
  Provenance from_;
  std::string place_;
  Cursor cursor_;
  Buffer buffer_;
  std::string_view unread_;  // in buffer_, from the cursor on; JsonFieldReader::padding follows it
  std::optional<JsonRecordParser> json_;
  std::optional<CsvRecordParser> csv_;
  std::string cut_character_;  // at the very end, once that is reached
  bool totals_reported_ = false;
};

}  // namespace stormlite::records
