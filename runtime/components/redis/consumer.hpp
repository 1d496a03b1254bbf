#pragma once

#include "runtime/components/redis/connection.hpp"
#include "runtime/components/redis/entry_ids.hpp"

namespace stormlite::redis {

// One task's place in a consumer group.
struct Membership {
  explicit Membership(const TaskInfo& task);

  Server server;
  std::string stream;
  std::string group;
  std::string family;  // how the names of all this spout's consumers begin
  std::string name;
  size_t index;
  size_t parallelism;
  std::chrono::milliseconds claim_after;
};

// What a look at the group has shown.
struct Census {
  std::optional<int64_t> lag;  // Redis cannot always tell
  int64_t trimmed_unread = 0;  // since the last census
  int64_t own_pending = 0;
  struct Absentee {
    std::string name;
    std::chrono::milliseconds least_idle;  // of an entry that nobody else has claimed meanwhile
  };
  std::vector<Absentee> absentees;  // consumers whose pending entries are ours to take
};

// The commands of a group's consumer, over one connection. Entries come as a list of [id, [field, value...]], with
// null for the fields of one that has been deleted. They are valid until the next call.
class Consumer {
 public:
  // Makes the stream and the group if they are missing.
  Consumer(const Membership& membership, bool start_at_end);

  // Several requests may be under way, but no other call. One that `waits` does so for a moment if there are none.
  void request_new(size_t count, bool waits);
  TupleView receive_new();
  // Those that the group has given to this consumer before.
  TupleView read_pending(EntryId after, size_t count);
  struct Claim {
    TupleView entries;
    size_t asked_for = 0;
  };
  Claim claim(const Census::Absentee& absentee, size_t count);
  void acknowledge(const IdRuns& ids);
  // Lets any consumer claim at once what is pending for this one, except for `kept`.
  void release_all_but(const IdSet& kept);

  // Also shows the others that this consumer is alive.
  Census take_census();

 private:
  void show_life();
  void measure_backlog(Census& census);
  std::optional<Census::Absentee> judge(std::string_view consumer, std::chrono::milliseconds idle) const;
  std::vector<std::string> pending_ids(std::string_view consumer, std::string_view from, size_t count);
  Value transfer(std::span<const std::string> ids, std::string_view to, std::chrono::milliseconds least_idle,
                 std::initializer_list<std::string_view> options);

  const Membership& me_;
  Connection connection_;
  Instant connected_at_;
  int64_t never_read_ = 0;  // trimmed entries, which Redis goes on counting as the group's lag
  Commands commands_;
};

}  // namespace stormlite::redis
