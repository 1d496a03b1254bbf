// The thread that talks to Redis for a spout task. Entries pass through the task in one order, so three counts say
// where each stands: fetched, emitted, and acknowledged to the group. The ids in between are "held".
//
// Redis remembers every entry that it has given to a consumer until it is acknowledged. After a restart or a lost
// connection the fetcher reads those again and skips the held ones, so that none is lost and none repeated.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/components/redis/consumer.hpp"
#include "runtime/components/redis/entry_format.hpp"

namespace stormlite::redis {

class Fetcher {
 public:
  // An item for each entry: its tuple as a list, or null if it has been deleted.
  using Page = TupleBuilder;

  struct Notice {
    std::string kind;
    std::string text;
  };
  struct News {
    std::string obstacle = "connecting to Redis";
    int64_t lag = 0;  // of the whole group, not counting what has been fetched
    uint64_t fetched = 0;
    std::vector<Notice> notices;
  };

  // What the checkpoint says has been emitted and may not have been acknowledged.
  struct Restored {
    IdRuns own;  // counts as fetched and emitted
    IdRuns of_other_tasks;
    bool resumed = false;
  };

  Fetcher(const TaskInfo& task, const Restored& restored, std::function<void()> wake);
  // Lets the group have what was fetched beyond the last note_emitted().
  ~Fetcher();

  // Returns false if no page is ready.
  bool take_page(Page& page);
  // There was nothing more to fetch when Redis was last asked.
  bool caught_up() const;
  std::optional<News> take_news();
  void set_active(bool active);

  // Returns the ids that are emitted and not yet acknowledged.
  IdRuns note_emitted(uint64_t count);
  void acknowledge_up_to(uint64_t count);
  // Nothing is left that Redis could be told now.
  bool settled() const;

 private:
  void run();
  void serve(Consumer& consumer);
  void acknowledge(Consumer& consumer);
  void look_around(Consumer& consumer);
  void fetch(Consumer& consumer);
  void fetch_new(Consumer& consumer);
  void claim(Consumer& consumer);
  struct Delivery {
    size_t count = 0;  // skipped ones included
    std::optional<EntryId> last;
  };
  Delivery deliver(TupleView entries, const IdSet& skipped);
  IdSet known_ids() const;
  void tell(const std::function<void(News&)>& change);
  bool wants_page() const;

  // The thread's own.
  const Membership me_;
  const std::function<void()> wake_;
  const IdRuns of_other_tasks_;
  EntryFormat format_;
  bool start_at_end_;
  size_t page_size_;
  Instant next_census_;
  std::optional<EntryId> reread_after_;  // set while going through this consumer's pending entries
  IdSet reread_skips_;
  std::vector<Census::Absentee> absentees_;

  mutable std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::deque<Page> pages_;
  IdQueue held_;
  uint64_t acknowledged_ = 0;
  uint64_t decided_ = 0;
  uint64_t emitted_ = 0;
  News news_;
  std::atomic<bool> has_news_ = true;
  bool caught_up_ = false;
  bool active_ = true;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace stormlite::redis
