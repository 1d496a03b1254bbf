// The stored form of SavedTask::state. A change here is a new format version of the store.
#pragma once

#include "runtime/task/source/verdict_stream.hpp"

namespace stormlite {

// A source's undecided messages are part of its state, so a spout never has to rewind.
struct SavedSource {
  enum class Standing : uint8_t { undecided, dead, retried };

  MessageNumber first = 0;
  uint64_t emitted = 0;
  uint64_t acked = 0;
  uint64_t dead = 0;
  std::string messages;  // values: for each from `first` on, its Standing, and its bytes
  std::vector<VerdictStream::Note> notes;
};

struct SavedState {
  std::string component;  // what its save() returned
  SavedSource source;
  uint64_t applied = 0;
  bool finished = false;
};

// What a task starts from.
struct Inheritance {
  Inheritance(const TaskPlan& plan, const command::Begin& begin);

  std::span<const SavedTask> saved;           // of all the component's tasks
  std::vector<std::string> component_states;  // likewise
  // The task's own, and after a change of parallelism those of the removed tasks that fall to it.
  std::vector<SavedSource> sources;
  uint64_t applied = 0;
  bool finished = false;
};

}  // namespace stormlite
