#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/components/python/marshal.hpp"

namespace stormlite::python {
namespace {

// Thrown from inside a value, to where its start is known.
struct CannotHold {
  std::string what;
};

}  // namespace

void MarshalReader::expect(Code wanted) {
  if (code() != wanted) throw_malformed("a value from Python has an unexpected type");
}

int64_t MarshalReader::integer() {
  if (Code{peek()} == Code::big_integer) return value().integer();
  expect(Code::int32);
  return from_.get<int32_t>();
}

double MarshalReader::real() {
  expect(Code::real);
  return from_.get<double>();
}

std::string_view MarshalReader::bytes() {
  expect(Code::bytes);
  return sized();
}

size_t MarshalReader::count() {
  expect(Code{peek()} == Code::list ? Code::list : Code::tuple);
  return from_.get<uint32_t>();
}

bool MarshalReader::dict_ends() {
  if (Code{peek()} != Code::end_of_dict) return false;
  code();
  return true;
}

std::string_view MarshalReader::text() {
  const std::string_view escaped = sized();
  if (escaped.find('\xed') == std::string_view::npos) [[likely]]
    return escaped;
  unescaped_.clear();
  for (Reader reader(escaped); !reader.done();) {
    const char byte = reader.get<char>();
    if (byte != '\xed' || Reader(reader).get<uint8_t>() < 0xa0) {
      unescaped_ += byte;
      continue;
    }
    const int high = reader.get<uint8_t>() & 0x3f;
    const int surrogate = 0xd000 | high << 6 | (reader.get<uint8_t>() & 0x3f);
    if (surrogate < 0xdc80 || surrogate > 0xdcff)
      throw CannotHold{fmt::format("text with the lone surrogate U+{:X}", surrogate)};
    unescaped_ += static_cast<char>(surrogate);
  }
  return unescaped_;
}

int64_t MarshalReader::big_integer() {
  const int64_t signed_digits = from_.get<int32_t>();
  const uint64_t limit = uint64_t{INT64_MAX} + (signed_digits < 0 ? 1 : 0);
  uint64_t magnitude = 0;
  for (int64_t shift = 0; shift < std::abs(signed_digits) * digit_bits; shift += digit_bits) {
    const uint64_t digit = from_.get<uint16_t>();
    if (shift >= 64 || digit > (limit - magnitude) >> shift) throw CannotHold{"an integer beyond 64 bits"};
    magnitude += digit << shift;
  }
  return static_cast<int64_t>(signed_digits < 0 ? -magnitude : magnitude);
}

void MarshalReader::copy_value(size_t depth) {
  const Code found = code();
  switch (found) {
    case Code::text: return built_.add(text());
    case Code::int32: return built_.add(from_.get<int32_t>());
    case Code::big_integer: return built_.add(big_integer());
    case Code::real: return built_.add(from_.get<double>());
    case Code::none: return built_.add({});
    case Code::no: return built_.add(false);
    case Code::yes: return built_.add(true);
    case Code::bytes: return built_.add(Value::of_bytes(sized()));
    case Code::tuple:
    case Code::list:
    case Code::dict: break;
    case Code::set:
    case Code::frozen_set: throw CannotHold{"a value of type set"};
    case Code::complex: throw CannotHold{"a value of type complex"};
    default: throw CannotHold{"a value of that type"};
  }
  if (depth == max_nesting) throw CannotHold{fmt::format("values nested more than {} levels deep", max_nesting)};
  if (found == Code::dict) {
    built_.open_object();
    while (!dict_ends()) {
      if (code() != Code::text) throw CannotHold{"a dict with a key that is not text"};
      built_.add(text());
      copy_value(depth + 1);
    }
  } else {
    built_.open_list();
    for (auto left = from_.get<uint32_t>(); left > 0; --left) copy_value(depth + 1);
  }
  built_.close();
}

void MarshalReader::skip() {
  switch (code()) {
    case Code::none:
    case Code::no:
    case Code::yes:
    case Code::ellipsis:
    case Code::stop_iteration: return;
    case Code::int32: from_.take(sizeof(int32_t)); return;
    case Code::real: from_.take(sizeof(double)); return;
    case Code::complex: from_.take(2 * sizeof(double)); return;
    case Code::big_integer: from_.take(std::abs(int64_t{from_.get<int32_t>()}) * sizeof(uint16_t)); return;
    case Code::bytes:
    case Code::text: sized(); return;
    case Code::tuple:
    case Code::list:
    case Code::set:
    case Code::frozen_set:
      for (auto left = from_.get<uint32_t>(); left > 0; --left) skip();
      return;
    case Code::dict:
      while (!dict_ends()) skip();
      return;
    default: throw_malformed("a value from Python has an unknown type");
  }
}

void MarshalReader::refuse(Reader start, std::string_view why) {
  from_ = start;
  skip();
  throw Unfit(std::string(why));
}

Value MarshalReader::value() {
  const Reader start = from_;
  built_.clear();
  try {
    copy_value(0);
  } catch (const CannotHold& problem) {
    refuse(start, fmt::format("a value cannot be or hold {}", problem.what));
  }
  return built_.view()[0];
}

TupleView MarshalReader::row(const Stream& stream) {
  const Reader start = from_;
  try {
    if (!copy_in_order(stream)) {
      from_ = start;
      copy_in_any_order(stream);
    }
  } catch (const CannotHold& problem) {
    refuse(start, fmt::format("the field \"{}\" cannot hold {}", *field_, problem.what));
  }
  if (built_.encoded_size() > max_tuple_bytes)
    throw Unfit(
        fmt::format("a row of {} bytes is over the limit of {} MiB", built_.encoded_size(), max_tuple_bytes >> 20));
  return built_.view();
}

bool MarshalReader::copy_in_order(const Stream& stream) {
  built_.clear();
  const Code found = code();
  const bool named = found == Code::dict;
  if (!named && ((found != Code::tuple && found != Code::list) || from_.get<uint32_t>() != stream.fields.size()))
    return false;
  for (const std::string& field : stream.fields) {
    if (named && (code() != Code::text || sized() != field)) return false;
    field_ = &field;
    copy_value(0);
  }
  return !named || dict_ends();
}

void MarshalReader::copy_in_any_order(const Stream& stream) {
  const Reader start = from_;
  const std::vector<std::string>& fields = stream.fields;
  const auto refuse_as = [&](std::string_view found) {
    refuse(start, fmt::format(R"(a row has {}, but "outputs" declares [{}])", found, fmt::join(fields, ", ")));
  };
  if (const Code found{peek()}; found == Code::tuple || found == Code::list)
    refuse_as(fmt::format("{} values", count()));
  if (code() != Code::dict) refuse(start, "a row is a dict or a tuple, not a single value");

  starts_.assign(fields.size(), Reader());
  while (!dict_ends()) {
    if (code() != Code::text) refuse_as("a key that is not text");
    const std::string_view name = sized();
    const auto field = std::ranges::find(fields, name);
    if (field == fields.end()) refuse_as(fmt::format("the field \"{}\"", name.substr(0, 100)));
    starts_[field - fields.begin()] = from_;
    skip();
  }
  const Reader end = from_;
  built_.clear();
  for (size_t position = 0; position < fields.size(); ++position) {
    field_ = &fields[position];
    from_ = starts_[position];
    if (from_.done()) refuse_as(fmt::format("no field \"{}\"", *field_));
    copy_value(0);
  }
  from_ = end;
}

}  // namespace stormlite::python
