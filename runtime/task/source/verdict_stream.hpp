// A source's stream of verdicts to the committing bolts that its trees reach. A zero at the acker proves that all of a
// tree's tuples are staged, so this stream alone tells those bolts what to apply, in which order, and where
// checkpoints fall. No barrier has to pass through the plain bolts in between.
#pragma once

#include "runtime/acking/window.hpp"
#include "runtime/task/core/task.hpp"

namespace stormlite {

class VerdictStream {
 public:
  // Something that holds from a message on. It waits here until the messages before it are decided.
  struct Note {
    MessageNumber from = 0;
    Verdict::Kind kind = Verdict::Kind::partition;
    uint32_t partition = 0;
    uint64_t value = 0;  // a Flow, or a position
    std::string prefix;
  };

  VerdictStream(Task& task, Window& window);

  void set_partition(uint32_t partition);
  void set_flow(uint32_t partition, Flow flow);
  void set_idle_partitions_active();
  void set_place(std::string_view prefix, uint64_t position);
  // For one message from elsewhere, which `add_message` adds. The spout's own places then go on where they were.
  void insert_from(std::string_view place, const std::function<void()>& add_message);
  std::string place_of(MessageNumber number) const;

  void lost(Serial serial);
  // Releases the window's decided prefix, and passes on its winners.
  void release();
  void mark(const command::Mark& mark);
  void end(Ending ending);
  void flush();

  const std::vector<TaskId>& listeners() const { return listeners_; }

  // What the window's messages need to have the same partitions and places after a restart.
  std::vector<Note> save() const;
  // For saved messages that are about to be added to the window, having had numbers from `first`.
  void restore(const std::vector<Note>& notes, MessageNumber first);

 private:
  void add(Note note);
  void put(const Verdict& verdict);
  void pass_on(const Note& note);

  Task& task_;
  Window& window_;
  std::vector<TaskId> listeners_;
  bool tracked_;
  Buffer verdicts_;
  SerialRun losers_;
  Serial floor_ = 0;

  std::deque<Note> notes_;
  Note newest_partition_, newest_place_;
  Note released_partition_, released_place_{.kind = Verdict::Kind::place};
  std::map<uint32_t, Flow> flows_{{0, Flow::active}};
};

}  // namespace stormlite
