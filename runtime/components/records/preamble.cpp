#include "runtime/components/records/preamble.hpp"

#include <array>

namespace stormlite::records {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view is_utf16 = R"(it is UTF-16; set "encoding": "UTF-16" on a file spout)";
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> unreadable_starts{{
    {"\xFF\xFE", is_utf16},
    {"\xFE\xFF", is_utf16},
    {"\x1F\x8B\x08", "it is compressed; unpack it with zcat"},
    {"\x28\xB5\x2F\xFD", "it is compressed with zstd; unpack it, or use gzip"},
    {"\3757zXZ\0"sv, "it is compressed with xz; unpack it, or use gzip"},
    {"BZh91AY&SY", "it is compressed with bzip2; unpack it, or use gzip"},
    {"PK\x03\x04", "it is a zip archive or a workbook; unpack it, or save it as CSV"},
}};

}  // namespace

std::optional<Opening> read_opening(const Format& format, std::string_view text, bool at_end) {
  if (format.verbatim) return Opening{0, '\n'};
  for (const auto& [start, why] : unreadable_starts)
    if (text.starts_with(start)) throw Error(std::string(why));
  const size_t feed = text.find('\n');
  if (feed == std::string_view::npos && !at_end && text.size() <= max_record_bytes) return std::nullopt;
  // A carriage return alone ends lines only where nothing else does, or where it ends the first row of a table.
  const size_t carriage_return = text.substr(0, feed).find('\r');
  const bool old_mac = carriage_return != std::string_view::npos &&
                       (feed == std::string_view::npos ||
                        (format.syntax == Syntax::csv && text.find_first_not_of('\r', carriage_return) != feed));
  return Opening{text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0, old_mac ? '\r' : '\n'};
}

}  // namespace stormlite::records
