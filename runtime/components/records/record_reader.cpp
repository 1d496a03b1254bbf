#include "runtime/components/records/record_reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "runtime/components/records/csv_doubts.hpp"
#include "runtime/components/records/preamble.hpp"

namespace stormlite::records {
namespace {

constexpr size_t fill_bytes = 128 << 10;  // small enough to stay in the cache until it is emitted
constexpr size_t fills_per_turn = 16;
constexpr size_t kept_of_long_line = 1 << 10;

}  // namespace

RecordReader::RecordReader(Context& context, const Format& format, Provenance from, Cursor cursor)
    : context_(context), format_(format), from_(std::move(from)), cursor_(std::move(cursor)) {
  if (format.syntax == Syntax::jsonl) json_.emplace(format);
  if (format.syntax == Syntax::csv) csv_.emplace();
}

RecordReader::Stop RecordReader::read(Source& source, SpoutOutput& out, bool complete, uint64_t end) {
  bool at_end = false;
  for (size_t fills = 0; fills < fills_per_turn; ++fills) {
    if (pass_preamble(at_end) && pass_unwanted(at_end) && pass_rest_of_line() && emit_records(out, at_end, end))
      return cursor_.offset >= end ? Stop::dry : Stop::more;
    if (at_end && !cut_character_.empty()) reject_cut_record(out);
    if (at_end || cursor_.offset >= end) return Stop::dry;
    if (fill(source)) continue;
    if (!complete) return Stop::dry;
    cut_character_ = source.finish();
    at_end = !fill(source);
  }
  return Stop::more;
}

void RecordReader::reject_rest(SpoutOutput& out, std::string_view why) {
  if (!unread_.empty()) reject(out, unread_, why);
  advance(unread_.size(), 0);
}

void RecordReader::reject_cut_record(SpoutOutput& out) {
  if (std::exchange(cursor_.mid_line, true)) return;  // it is a dead letter already
  reject(out, std::string(unread_) + cut_character_,
         fmt::format("the file ends in the middle of a character; it is cut short, or not in {}", format_.encoding));
  advance(unread_.size(), 0);
}

bool RecordReader::fill(Source& source) {
  const size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  buffer_.truncate(kept);
  // Doubling keeps the searches through a long record linear in all.
  const size_t wanted = std::max(fill_bytes, std::min(kept, max_tuple_bytes - std::min(kept, max_tuple_bytes)));
  char* const room = buffer_.extend(wanted + JsonFieldReader::padding);
  std::memset(room, 0, JsonFieldReader::padding);
  unread_ = buffer_.view().substr(0, kept);
  const size_t got = source.read(cursor_.offset + kept, {room, wanted});
  std::memset(room + got, 0, JsonFieldReader::padding);
  unread_ = buffer_.view().substr(0, kept + got);
  return got > 0;
}

inline void RecordReader::advance(size_t bytes, size_t lines) {
  unread_.remove_prefix(bytes);
  cursor_.offset += bytes;
  cursor_.lines += lines;
}

bool RecordReader::pass_preamble(bool at_end) try {
  if (!cursor_.line_end) {
    const auto opening = read_opening(format_, unread_, at_end);
    if (!opening || unread_.empty()) return false;
    cursor_.line_end = opening->line_end;
    advance(opening->bytes, 0);
  }
  if (csv_ && !cursor_.table) {
    const bool no_more = at_end || unread_.size() > max_record_bytes;
    const auto header = find_header(format_, unread_, *cursor_.line_end, no_more);
    if (!header && no_more) advance(unread_.size(), std::ranges::count(unread_, *cursor_.line_end));
    if (!header) return false;
    if (header->titles > 0 && cursor_.first_wanted == 0)
      context_.report("title", fmt::format("{}: passed over what is above the header in line {}", from_.name,
                                           cursor_.lines + header->lines));
    cursor_.table = header->table;
    advance(header->bytes, header->lines);
    if (format_.takes_all && header->titles == 0 && cursor_.first_wanted == 0 &&
        starts_with_empty_row(unread_, header->table.dialect))
      context_.report("notice", fmt::format(R"({}:{} is taken for the header, though an empty row follows it; )"
                                            R"(if it is a title, list the columns in "outputs")",
                                            from_.name, cursor_.lines));
    if (cursor_.first_wanted == 0 && starts_with_row_of_units(unread_, header->table.dialect)) report_doubt("units");
  }
  return true;
} catch (const Error& error) {
  throw Unreadable(fmt::format("cannot read {}: {}", from_.name, error.what()));
}

bool RecordReader::pass_unwanted(bool at_end) {
  if (csv_) return pass_unwanted_rows(at_end);
  if (cursor_.offset >= cursor_.first_wanted) return true;
  // One byte early, to see whether a line begins exactly there.
  const uint64_t target = cursor_.first_wanted - 1;
  unread_.remove_prefix(std::min<uint64_t>(unread_.size(), target - cursor_.offset));
  cursor_.offset = cursor_.counted_from = target;
  cursor_.lines = cursor_.first_wanted = 0;
  cursor_.mid_line = true;
  return true;
}

// Whether a line end is inside quotes cannot be seen from the middle of a file, so the rows before are stepped over,
// each as emit_records() would take it.
bool RecordReader::pass_unwanted_rows(bool at_end) {
  const Table& table = *cursor_.table;
  const char line_end = *cursor_.line_end;
  while (pass_rest_of_line() && cursor_.offset < cursor_.first_wanted && !unread_.empty()) {
    const std::string_view unwanted = unread_.substr(0, cursor_.first_wanted - cursor_.offset);
    const std::string_view unquoted = unwanted.substr(0, unwanted.find('"'));
    if (const size_t last = unquoted.rfind(line_end); last != std::string_view::npos)
      advance(last + 1, std::ranges::count(unquoted, line_end));
    else if (std::min(unread_.find(line_end), unread_.size()) > max_record_bytes)
      cursor_.mid_line = true;
    else if (csv_->row.split(unread_, table.dialect, at_end, table.width))
      advance(csv_->row.bytes, csv_->row.lines);
    else
      break;
  }
  return cursor_.offset >= cursor_.first_wanted;
}

bool RecordReader::pass_rest_of_line() {
  if (!cursor_.mid_line) return true;
  const size_t length = unread_.find(*cursor_.line_end);
  cursor_.mid_line = length == std::string_view::npos;
  advance(cursor_.mid_line ? unread_.size() : length + 1, cursor_.mid_line ? 0 : 1);
  return !cursor_.mid_line;
}

bool RecordReader::emit_records(SpoutOutput& out, bool at_end, uint64_t end) {
  const char line_end = *cursor_.line_end;
  set_place(out, cursor_.lines + 1);
  while (cursor_.offset < end) {
    if (json_ && line_end == '\n' && !unread_.empty() && out.has_room() && emit_usual_json(out)) continue;
    size_t length = unread_.find(line_end);
    if (length == std::string_view::npos) [[unlikely]] {
      length = unread_.size();
      const bool is_whole = at_end && cut_character_.empty();
      if (length == 0 || (!is_whole && length <= max_record_bytes)) return false;
    }
    if (!out.has_room()) break;
    if (length > max_record_bytes) [[unlikely]] {
      reject(out, unread_.substr(0, kept_of_long_line),
             "the line is longer than the limit of 16 MiB for a tuple; only its start is kept here");
      cursor_.mid_line = true;
      if (!pass_rest_of_line()) return false;
      set_place(out, cursor_.lines + 1);
    } else if (csv_) {
      if (!emit_row(out, at_end)) return false;
    } else {
      const std::string_view line = unread_.substr(0, length);
      if (json_)
        emit_json(out, line);
      else
        out.emit(format_.verbatim ? line : without_carriage_return(line));
      advance(std::min(length + 1, unread_.size()), 1);
    }
  }
  return true;
}

bool RecordReader::emit_row(SpoutOutput& out, bool at_end) {
  const Table& table = *cursor_.table;
  CsvRow& row = csv_->row;
  if (!row.split(unread_, table.dialect, at_end, table.width)) return false;
  std::string_view text = unread_.substr(0, row.bytes);
  const bool blank = row.is_blank() && text.find('"') == std::string_view::npos;
  try {
    if (!blank) out.emit_values(StreamId::first, csv_->parse(text, table, format_.encoding));
    if (!blank && is_row_of_totals(row.cells) && !std::exchange(totals_reported_, true)) [[unlikely]]
      report_doubt("totals");
  } catch (const Error& error) {
    text.remove_suffix(text.ends_with('\n') ? 1 : 0);
    reject(out, without_carriage_return(text), error.what());
  }
  advance(row.bytes, row.lines);
  if (blank || row.lines > 1) set_place(out, cursor_.lines + 1);
  return true;
}

void RecordReader::report_doubt(std::string_view content) {
  context_.report("notice",
                  fmt::format("{}:{} looks like a row of {}, but is read as a record; remove it, or filter it out",
                              from_.name, cursor_.lines + 1, content));
}

inline bool RecordReader::emit_usual_json(SpoutOutput& out) {
  const auto [values, size] = json_->parse_line(unread_);
  if (size == 0 || size > max_record_bytes) return false;
  out.emit_values(StreamId::first, {values, format_.fields.size()});
  advance(size, 1);
  return true;
}

void RecordReader::emit_json(SpoutOutput& out, std::string_view line) {
  if (!line.starts_with('{')) [[unlikely]] {
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (trimmed(without_carriage_return(line)).empty()) return set_place(out, cursor_.lines + 2);
  }
  try {
    out.emit_values(StreamId::first, json_->parse(line));
  } catch (const Error& error) {
    reject(out, without_carriage_return(line), error.what());
  }
}

void RecordReader::reject(SpoutOutput& out, std::string_view record, std::string_view why) {
  if (cursor_.counted_from > 0) {
    cursor_.lines += from_.lines_before(cursor_.counted_from);
    cursor_.counted_from = 0;
  }
  out.reject(record, fmt::format("{}:{}", from_.name, cursor_.lines + 1), why);
  set_place(out, cursor_.lines + 2);
}

// Counting the lines before a part would mean reading them, so its records are placed from where it begins.
void RecordReader::set_place(SpoutOutput& out, uint64_t line) {
  place_ = from_.name;
  if (cursor_.counted_from > 0) place_ += fmt::format("@{}", cursor_.counted_from);
  out.set_place(place_ += ':', line);
}

}  // namespace stormlite::records
