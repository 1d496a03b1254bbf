// What tasks send each other. A frame is a header and a body; docs/architecture.md has the bodies in a table.
#pragma once

#include <memory>

#include "runtime/acking/ids.hpp"
#include "runtime/tuple/value.hpp"

namespace stormlite {

inline constexpr size_t max_frame_bytes = 2 * max_tuple_bytes;

enum class FrameKind : uint16_t {
  tuples,    // sender to subscriber: see bundles.hpp
  end,       // sender to subscriber: an Ending
  credit,    // subscriber to sender: a Credit
  opens,     // source to acker: see updates.hpp
  acks,      // bolt to acker: likewise
  fail,      // bolt to acker, and acker to source: a RootId and a packed Failure
  complete,  // acker to source: SerialRuns
  verdicts,  // source to committing bolt: Verdicts
};

struct FrameHeader {
  uint32_t size;  // with the header
  FrameKind kind;
  TaskId from;
  TaskId to;
  uint16_t input;  // for tuples, ends and credit: which of the subscriber's inputs
};

struct Frame {
  std::shared_ptr<const void> owner;
  std::string_view bytes;

  FrameHeader header() const { return Reader(bytes).get<FrameHeader>(); }
  std::string_view body() const { return bytes.substr(sizeof(FrameHeader)); }
};

// A frame's body is written after room for its header.
inline Buffer new_frame() {
  Buffer frame;
  frame.extend(sizeof(FrameHeader));
  return frame;
}

enum class Ending : uint8_t { finished, stopped };

struct Credit {
  uint64_t consumed;  // bytes, since the last Credit
  uint64_t window;
};

// One step of the stream that tells committing bolts what to apply, and in which order.
struct Verdict {
  enum class Kind : uint32_t {
    won,        // apply `attempts`, which are those of the messages from `number` on
    lost,       // drop `attempts`; this one is out of order
    floor,      // drop whatever is still staged below attempts.first
    partition,  // later messages belong to `partition`
    flow,       // `partition` has the Flow `number`
    place,      // message `number` is at position attempts.first; a prefix of `partition` bytes follows
    marker,     // checkpoint `number` falls here
    last_marker,
    end,  // with the Ending `number`
  };

  Kind kind;
  uint32_t partition = 0;
  SerialRun attempts;
  uint64_t number = 0;
};

}  // namespace stormlite
