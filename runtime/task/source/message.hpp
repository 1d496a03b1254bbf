// A message as its source keeps it for replays, checkpoints and dead letters: its id if it has one, then its tuples,
// each after a PartHeader.
#pragma once

#include "runtime/sdk/output.hpp"

namespace stormlite {

struct PartHeader {
  static constexpr StreamId id_stream{UINT16_MAX};

  StreamId stream;
  TaskId direct_to;  // 0 if it is not direct
  uint32_t size;
};

void append_id(Buffer& message, Value id);
void append_part(Buffer& message, const Emission& emission);

// The encoded id; empty if there is none.
std::string_view id_of(std::string_view message);

std::string_view without_id(std::string_view message);

template <class Visit>
void for_each_emission(std::string_view message, Visit&& visit) {
  for (Reader parts(message); !parts.done();) {
    const auto header = parts.get<PartHeader>();
    Emission emission{TupleView(parts.take(header.size)), header.stream};
    if (header.direct_to != TaskId{}) emission.direct_to = header.direct_to;
    if (header.stream != PartHeader::id_stream) visit(emission);
  }
}

// Whether the message's tuples have the streams' shapes, which an edit of the topology may have changed.
bool fits(std::string_view message, const std::vector<Stream>& streams);

// An object of fields, or a list of them if there is not exactly one tuple.
std::string message_as_json(std::string_view message, const std::vector<Stream>& streams);
// The first tuple, cut short for an event.
std::string message_preview(std::string_view message, const std::vector<Stream>& streams);

}  // namespace stormlite
