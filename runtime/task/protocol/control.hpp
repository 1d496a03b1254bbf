// What the supervisor and a worker say to each other.
#pragma once

#include <map>
#include <variant>

#include "runtime/acking/failure.hpp"
#include "runtime/acking/ids.hpp"
#include "runtime/sdk/spout.hpp"
#include "runtime/state/snapshot.hpp"
#include "runtime/topology/layout.hpp"

namespace stormlite {

// Rises at each rollback. Workers of different epochs never link.
enum class Epoch : uint64_t {};

enum class Mode : uint8_t { starting, running, paused, draining };

// A crash while this message was the only one in flight.
struct Charge {
  MessageNumber number;
  uint64_t fingerprint;
  Failure failure;
};

// What a source is to make of the crashes so far.
struct Suspicion {
  MessageNumber from = 0;  // the messages in [from, until) are to be tried in isolation
  MessageNumber until = 0;
  size_t crashed_together = 0;  // how many were in flight
  std::vector<Charge> charges;
};

// The same for a committing bolt that crashed while applying.
struct ApplySuspicion {
  struct Tuple {
    uint32_t crashes = 0;
    std::string error;
  };
  uint64_t careful_until = 0;  // up to this count of applied tuples, it shows on the board which one it is applying
  std::map<uint64_t, Tuple> condemned;  // by fingerprint
};

enum class ViewerId : uint64_t {};

// Which messages a viewer wants traced.
struct TraceRule {
  ViewerId viewer;
  std::string from;  // a component; empty for all spouts
  double rate;
  std::string field;  // empty for any
  std::optional<std::string> match;
  std::optional<int64_t> integer;  // the match, if it is one
};

namespace command {

struct Begin {
  Epoch epoch;
  bool rejoining;                                       // the other workers of this epoch have been running
  std::map<std::string, std::vector<SavedTask>> saved;  // by component
  std::map<TaskId, Suspicion> suspicions;
  std::map<TaskId, ApplySuspicion> apply_suspicions;
};
struct SetMode {
  Mode mode;
};
// A worker has come back: whatever this source has in flight may have been lost.
struct Replay {
  TaskId source;
  Suspicion suspicion;
};
struct Mark {
  CheckpointId checkpoint;
  bool last;            // nothing is to happen after it
  bool urgent = false;  // output is waiting for it, and may be holding everything else back
};
struct Committed {
  CheckpointId checkpoint;
  bool last;
};
struct Feed {
  TaskId task;
  std::vector<Retry> retries;
};
struct Watch {
  std::vector<TraceRule> traces;
  std::map<std::string, double> tap_rates;  // by component
};
struct Query {
  ViewerId viewer;
  TaskId task;
  std::string key;
};
// A rollback, for a worker that must live through it. A Begin follows.
struct Halt {};
struct Exit {};

}  // namespace command

using Command = std::variant<command::Begin, command::SetMode, command::Replay, command::Mark, command::Committed,
                             command::Feed, command::Watch, command::Query, command::Halt, command::Exit>;

namespace report {

struct Ready {};
struct Halted {};
struct WantsCheckpoint {
  bool soon;
};
struct Saved {
  Snapshot snapshot;
  Duration pause;
};
struct Ended {
  TaskId task;
  bool finished;
};
// All that the last checkpoint holds is published.
struct Settled {
  CheckpointId checkpoint;
};
struct Event {
  std::string kind;
  std::string task;
  std::string text;
  std::string record;
};
struct LinkLost {
  WorkerId peer;
  uint32_t incarnation;
  std::string why;
};
struct WantsStop {
  std::string why;
};
struct TraceStep {
  enum class Kind : uint8_t { launch, emit, receive, hold, ack, fail, send, ledger, verdict, picked, decided };

  RootId root;
  Kind kind;
  Edges edges;
  uint64_t number;  // the message's; for an emit, of tuples; for the ledger, its value
  TaskId other;     // to whom, or from whom
  std::string text;
  std::vector<ViewerId> viewers;
  TaskId task;
  Instant at;
};
struct Tapped {
  TaskId task;
  std::string stream;
  std::string json;
};
struct State {
  ViewerId viewer;
  TaskId task;
  std::optional<std::string> json;
};
// A worker's last words.
struct Dying {
  std::string why;
  bool fatal;
  bool blameless;
  bool defect;
  TaskId task;  // that was running; 0 for none
};

}  // namespace report

using Report = std::variant<report::Ready, report::Halted, report::WantsCheckpoint, report::Saved, report::Ended,
                            report::Settled, report::Event, report::LinkLost, report::WantsStop, report::TraceStep,
                            report::Tapped, report::State, report::Dying>;

// For std::visit.
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;

}  // namespace stormlite
