#pragma once

#include <span>
#include <string>

#include "runtime/tuple/value.hpp"

namespace stormlite {

// Appends a value as JSON. Bytes become base64 text, and NaN and the infinities the text "NaN", "Infinity" and
// "-Infinity". A byte of text that is not UTF-8 becomes \udc80 to \udcff, as Python's surrogateescape reads it.
void append_json(Buffer& to, Value value);

// Appends {"field": value, ...}.
void append_json_object(Buffer& to, std::span<const std::string> fields, TupleView tuple);

std::string to_json(Value value);

// JSON, cut short enough for an error message.
std::string preview(Value value);
std::string preview(std::span<const std::string> fields, TupleView tuple);

}  // namespace stormlite
