// What a task hands over at a checkpoint, and gets back when it starts.
#pragma once

#include <optional>

#include "runtime/sdk/types.hpp"

namespace stormlite {

enum class DeadLetterId : int64_t {};

struct DeadLetter {
  enum class Kind : uint8_t {
    message,     // a source's whole message; a retry sends it through the topology again
    tuple,       // one input of a committing bolt; a retry gives it to that bolt alone
    unreadable,  // a record that its spout could not parse; there is nothing to retry
  };

  Kind kind = Kind::message;
  std::string component;  // the source of a message, the bolt of a tuple, the spout of a record
  size_t task_index = 0;
  std::string bolt;  // the task that failed it, "parse:1"
  std::string error;
  uint32_t attempts = 1;
  std::string record;   // JSON: an object of fields, a list of them for a message of several tuples, or the raw text
  std::string place;    // "orders.csv:12", where known
  std::string payload;  // what a retry feeds in; only the task reads it
};

struct Retry {
  DeadLetterId id;
  DeadLetter letter;
};

// A task's part of a checkpoint. Only the task reads the bytes.
struct SavedTask {
  std::string state;
  std::vector<std::string> chunks;  // the log of its keyed state, oldest first
};

struct Snapshot {
  TaskId task{};
  SavedTask saved;  // the state replaces the stored one, and the chunks are added to the log
  // The chunks of earlier checkpoints than this one are no longer needed.
  std::optional<CheckpointId> drop_chunks_before;
  std::vector<DeadLetter> dead_letters;
  std::vector<DeadLetterId> retried;     // dead letters that the task has taken back
  std::vector<uint64_t> still_retrying;  // of those, now or earlier, the undecided: hash_bytes() of each payload
};

}  // namespace stormlite
