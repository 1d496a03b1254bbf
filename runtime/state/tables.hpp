// A task's StateTables, as a log of chunks: see runtime/sdk/state_table.hpp for the idea.
#pragma once

#include <span>

#include "runtime/state/snapshot.hpp"
#include "runtime/tuple/builder.hpp"

namespace stormlite {

class StateTableBase;

class Tables {
 public:
  // `saved` has one entry for each task that the component had, and must stay alive while tables are attached.
  Tables(std::span<const SavedTask> saved, size_t index, size_t parallelism)
      : saved_(saved), index_(index), parallelism_(parallelism) {}

  // Fills the table with this task's share of what was saved under its name.
  void attach(StateTableBase& table);
  void forget_saved() { saved_ = {}; }

  // Adds, for each table with entries whose keys begin so, its name and a list of those entries. True if there were
  // any.
  bool show(TupleView key, TupleBuilder& members) const;
  void save(CheckpointId checkpoint, Snapshot& into);

 private:
  struct Attached {
    StateTableBase* table;
    size_t sweep_cursor = 0;
  };

  void restore(StateTableBase& table, std::string_view chunk);
  void take_share(StateTableBase& table, std::string_view chunk) const;

  std::span<const SavedTask> saved_;
  size_t index_;
  size_t parallelism_;
  std::vector<Attached> tables_;
  size_t logged_entries_ = 0;
  std::optional<CheckpointId> sweeping_since_;
  size_t logged_before_sweep_ = 0;
};

}  // namespace stormlite
