// What a store holds, down to each row's place and count. It is rewritten in every transaction.
#pragma once

#include "runtime/topology/layout.hpp"

namespace stormlite {

// Raise it when any stored struct, or the bytes that a task saves, change.
inline constexpr uint64_t store_format = 2;

// What a spout's or committing bolt's state depends on.
struct ComponentFacts {
  std::string type;
  Role role = Role::spout;
  std::map<std::string, uint64_t> identity;  // hashes of Shape::identity
  std::vector<std::vector<std::string>> keys;
  std::map<std::string, std::vector<std::string>> fields;  // by stream; its undecided output has them
  std::vector<std::string> sources;                        // the components whose messages it applies, sorted
};

ComponentFacts facts_of(const ComponentPlan& component, const Layout& layout);

struct TaskRecord {
  uint64_t state_checksum = 0;
  // A task's chunks are numbered without gaps.
  uint64_t first_chunk = 0;
  uint64_t next_chunk = 0;
};

struct ComponentRecord {
  ComponentFacts facts;
  std::vector<TaskRecord> tasks;
};

struct Manifest {
  uint64_t generation = 0;  // counts the supervisors' transactions; see seal.hpp
  std::string run_id;
  CheckpointId checkpoint{};
  bool finished = false;
  bool tracked = true;            // with "ackers": 0 only dead letters are stored
  std::optional<uint64_t> limit;  // set for a trial
  uint64_t dead_letters = 0;
  int64_t last_dead_letter = 0;
  std::map<std::string, ComponentRecord> components;
};

}  // namespace stormlite
