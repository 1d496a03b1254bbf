// What tasks send each other. A frame is a header and a body; docs/architecture.md has the bodies in a table.
#pragma once

#include <memory>

#include "runtime/acking/ids.hpp"
#include "runtime/tuple/value.hpp"

namespace stormlite {

inline constexpr size_t max_frame_bytes = 2 * max_tuple_bytes;

enum class FrameKind : uint16_t {
  tuples,    // sender to subscriber: bundles
  end,       // sender to subscriber: an Ending
  credit,    // subscriber to sender: a Credit
  opens,     // source to acker: the first Serial, then Edges for each attempt
  acks,      // bolt to acker: for each root its distance from the one before (u8; if 0, the RootId follows), and Edges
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

// Consecutive tuples of one tree that go to one task travel as a bundle, and share one edge.
struct [[gnu::packed]] BundleHeader {
  RootId root;
  Edges edge;
  uint32_t size_and_flags;

  // A tuple with several roots is an empty `joined` bundle for each but the last, whose bundle is `shared`.
  static constexpr uint32_t joined = 1U << 31;
  static constexpr uint32_t shared = 1U << 30;
  uint32_t size() const { return size_and_flags & (shared - 1); }
};

// Returns the header of the next bundle that has tuples, and puts those of its other roots in `joined`.
inline BundleHeader take_bundle_header(Reader& bundles, std::vector<BundleHeader>& joined) {
  joined.clear();
  auto header = bundles.get<BundleHeader>();
  for (; (header.size_and_flags & BundleHeader::joined) != 0; header = bundles.get<BundleHeader>())
    joined.push_back(header);
  return header;
}

// In a bundle each tuple follows its length: one byte, or this byte and a u32.
inline constexpr uint8_t long_tuple = 255;

inline size_t framed_size(size_t tuple_bytes) { return tuple_bytes + (tuple_bytes < long_tuple ? 1 : 5); }

inline char* put_tuple_length(char* to, size_t tuple_bytes) {
  if (tuple_bytes < long_tuple) return store(to, static_cast<uint8_t>(tuple_bytes));
  return store(store(to, long_tuple), static_cast<uint32_t>(tuple_bytes));
}

inline TupleView take_tuple(Reader& bundle) {
  const auto length = bundle.get<uint8_t>();
  return TupleView(bundle.take(length < long_tuple ? length : bundle.get<uint32_t>()));
}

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
