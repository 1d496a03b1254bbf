#include <boost/locale/utf.hpp>

#include "runtime/components/python/marshal.hpp"

namespace stormlite::python {
namespace {

bool is_ascii(std::string_view text) {
  uint64_t seen = 0;
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) seen |= load<uint64_t>(text.data() + at);
  for (; at < text.size(); ++at) seen |= static_cast<uint8_t>(text[at]);
  return (seen & 0x8080808080808080) == 0;
}

void write_sized(Buffer& to, Code code, std::string_view content) {
  write_header(to, code, content.size());
  to.append(content);
}

void write_text(Buffer& to, Code code, std::string_view text) {
  if (is_ascii(text)) return write_sized(to, code, text);
  namespace utf = boost::locale::utf;
  write_header(to, code, 0);
  const size_t start = to.size();
  const char* unwritten = text.begin();
  for (const char *at = unwritten, *next = at; at != text.end(); at = next) {
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) continue;
    to.append({unwritten, at});
    utf::utf_traits<char>::encode(0xdc00 + static_cast<uint8_t>(*at), to.extend(3));
    unwritten = next = at + 1;
  }
  to.append({unwritten, text.end()});
  store(to.data() + start - sizeof(uint32_t), static_cast<uint32_t>(to.size() - start));
}

void write_integer(Buffer& to, int64_t number) {
  if (std::in_range<int32_t>(number)) return write_header(to, Code::int32, number);
  uint64_t magnitude = number < 0 ? -static_cast<uint64_t>(number) : number;
  const int digits = (static_cast<int>(std::bit_width(magnitude)) + digit_bits - 1) / digit_bits;
  write_header(to, Code::big_integer, number < 0 ? -digits : digits);
  for (; magnitude != 0; magnitude >>= digit_bits) to.put(static_cast<uint16_t>(magnitude % (1 << digit_bits)));
}

}  // namespace

void write_header(Buffer& to, Code code, size_t count) {
  store(store(to.extend(1 + sizeof(uint32_t)), code), static_cast<uint32_t>(count));
}

void write_value(Buffer& to, Value value) {
  switch (value.type()) {
    case Type::null: return to.put(Code::none);
    case Type::boolean: return to.put(value.boolean() ? Code::yes : Code::no);
    case Type::integer: return write_integer(to, value.integer());
    case Type::real: to.put(Code::real); return to.put(value.real());
    case Type::text: return write_text(to, Code::text, value.text());
    case Type::bytes: return write_sized(to, Code::bytes, value.bytes());
    case Type::list: write_header(to, Code::list, value.items().size()); break;
    case Type::object: to.put(Code::dict); break;
  }
  for (const Value inner : TupleView(value.content())) write_value(to, inner);
  if (value.is(Type::object)) to.put(Code::end_of_dict);
}

void RowBatch::add(const Stream& stream, TupleView values, std::string_view tag) {
  Reader reader(values.encoded());
  rows_.put(Code::dict);
  for (size_t field = 0; field < stream.fields.size(); ++field) {
    // All the rows share the first one's keys, which Python then need not make or hash again.
    if (size_ == 0) {
      write_text(rows_, Code::remembered_name, stream.fields[field]);
    } else {
      write_header(rows_, Code::reference, field);
    }
    write_value(rows_, Value::decode(reader));
  }
  rows_.put(Code::end_of_dict);
  write_sized(tags_, Code::bytes, tag);
  ++size_;
}

void RowBatch::move_to(Buffer& to) {
  for (Buffer* list : {&rows_, &tags_}) {
    write_header(to, Code::list, size_);
    to.append(list->view());
    list->clear();
  }
  size_ = 0;
}

}  // namespace stormlite::python
