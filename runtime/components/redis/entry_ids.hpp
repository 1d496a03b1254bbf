// Entries that are added within one millisecond have consecutive ids, so runs of them describe a set of any size in
// little space, and exactly.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "runtime/tuple/buffer.hpp"

namespace stormlite::redis {

struct EntryId {
  uint64_t time = 0;
  uint64_t sequence = 0;

  // Throws Error unless the text is like "1700000000000-3".
  static EntryId parse(std::string_view text);
  // Replaces the contents of `into`.
  std::string_view format(Buffer& into) const;

  friend auto operator<=>(const EntryId&, const EntryId&) = default;
};

struct IdRun {
  EntryId first;
  uint64_t count = 0;

  friend bool operator==(const IdRun&, const IdRun&) = default;
};
using IdRuns = std::vector<IdRun>;

// Adds an id at the end.
void extend(IdRuns& runs, EntryId id);

class IdQueue {
 public:
  void push(const IdRuns& runs);
  // The oldest `count` ids, or all if there are fewer.
  IdRuns front(uint64_t count) const;
  void pop(uint64_t count);
  uint64_t size() const { return size_; }

 private:
  std::deque<IdRun> runs_;
  uint64_t size_ = 0;
};

class IdSet {
 public:
  // The runs may overlap.
  explicit IdSet(IdRuns runs = {});
  bool contains(EntryId id) const;

 private:
  IdRuns runs_;
};

}  // namespace stormlite::redis
