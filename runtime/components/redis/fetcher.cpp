#include "runtime/components/redis/fetcher.hpp"

#include <fmt/core.h>

namespace stormlite::redis {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration census_interval = 500ms;
constexpr Duration reconnect_interval = 200ms;
constexpr size_t max_ready_pages = 3;
// A page grows from the first size to the largest, as far as its bytes allow.
constexpr size_t first_page_size = 16;
constexpr size_t largest_page_size = 2048;
constexpr size_t page_bytes = size_t{1} << 20;
constexpr uint64_t ids_per_acknowledgement = 65536;

}  // namespace

Fetcher::Fetcher(const TaskInfo& task, const Restored& restored, std::function<void()> wake)
    : me_(task),
      wake_(std::move(wake)),
      of_other_tasks_(restored.of_other_tasks),
      format_(task.options),
      start_at_end_(task.options.text("start") == "end" && !restored.resumed),
      page_size_(first_page_size) {
  held_.push(restored.own);
  emitted_ = held_.size();
  thread_ = std::thread([this] { run(); });
}

Fetcher::~Fetcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

bool Fetcher::take_page(Page& page) {
  const std::lock_guard lock(mutex_);
  if (pages_.empty()) return false;
  page = std::move(pages_.front());
  pages_.pop_front();
  changed_.notify_one();
  return true;
}

bool Fetcher::caught_up() const {
  const std::lock_guard lock(mutex_);
  return caught_up_ && pages_.empty();
}

std::optional<Fetcher::News> Fetcher::take_news() {
  if (!has_news_.load(std::memory_order_relaxed)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  has_news_ = false;
  return News{news_.obstacle, news_.lag, acknowledged_ + held_.size(), std::exchange(news_.notices, {})};
}

void Fetcher::set_active(bool active) {
  const std::lock_guard lock(mutex_);
  active_ = active;
  caught_up_ = false;
  changed_.notify_one();
}

IdRuns Fetcher::note_emitted(uint64_t count) {
  const std::lock_guard lock(mutex_);
  emitted_ = count;
  return held_.front(emitted_ - acknowledged_);
}

void Fetcher::acknowledge_up_to(uint64_t count) {
  const std::lock_guard lock(mutex_);
  decided_ = count;
  changed_.notify_one();
}

bool Fetcher::settled() const {
  const std::lock_guard lock(mutex_);
  return acknowledged_ == decided_ || !news_.obstacle.empty();
}

void Fetcher::tell(const std::function<void(News&)>& change) {
  {
    const std::lock_guard lock(mutex_);
    change(news_);
    has_news_ = true;
  }
  wake_();
}

void Fetcher::run() {
  for (;;) {
    try {
      Consumer consumer(me_, start_at_end_);
      start_at_end_ = false;  // a stream that is deleted and made anew is read whole
      serve(consumer);
      std::unique_lock lock(mutex_);
      const IdSet emitted(held_.front(emitted_ - acknowledged_));
      lock.unlock();
      return consumer.release_all_but(emitted);
    } catch (const Error& error) {
      tell([&](News& news) {
        news.obstacle = obstacle_from(me_.server, error);
        caught_up_ = false;
      });
    }
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, reconnect_interval, [&] { return stopping_; })) return;
  }
}

bool Fetcher::wants_page() const { return active_ && pages_.size() < max_ready_pages; }

void Fetcher::serve(Consumer& consumer) {
  reread_after_ = EntryId();
  reread_skips_ = known_ids();
  for (next_census_ = Clock::now();;) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, next_census_, [&] { return stopping_ || acknowledged_ < decided_ || wants_page(); });
    if (stopping_) return;
    const bool owes = acknowledged_ < decided_;
    const bool fetches = wants_page();
    caught_up_ = caught_up_ && fetches;
    lock.unlock();

    if (Clock::now() >= next_census_) {
      look_around(consumer);
      next_census_ = Clock::now() + census_interval;
    }
    if (owes) {
      acknowledge(consumer);
    } else if (fetches) {
      fetch(consumer);
    }
  }
}

void Fetcher::acknowledge(Consumer& consumer) {
  std::unique_lock lock(mutex_);
  const uint64_t count = std::min(decided_ - acknowledged_, ids_per_acknowledgement);
  const IdRuns ids = held_.front(count);
  lock.unlock();
  consumer.acknowledge(ids);
  lock.lock();
  held_.pop(count);
  acknowledged_ += count;
  if (acknowledged_ == decided_) wake_();
}

void Fetcher::look_around(Consumer& consumer) {
  Census census = consumer.take_census();
  absentees_ = std::move(census.absentees);
  std::unique_lock lock(mutex_);
  // A read on a connection that had been given up can still take entries in this consumer's name.
  const bool has_strays = std::cmp_greater(census.own_pending, held_.size());
  const bool is_news =
      !news_.obstacle.empty() || census.lag.value_or(news_.lag) != news_.lag || census.trimmed_unread > 0;
  lock.unlock();
  if (has_strays && !reread_after_) {
    reread_after_ = EntryId();
    reread_skips_ = known_ids();
  }
  if (!is_news) return;
  tell([&](News& news) {
    news.obstacle.clear();
    news.lag = census.lag.value_or(news.lag);
    if (census.trimmed_unread > 0)
      news.notices.push_back({"gap", fmt::format("{} entries of {} were trimmed before they were read",
                                                 census.trimmed_unread, me_.stream)});
  });
}

void Fetcher::fetch(Consumer& consumer) {
  if (reread_after_) {
    reread_after_ = deliver(consumer.read_pending(*reread_after_, page_size_), reread_skips_).last;
  } else if (!absentees_.empty()) {
    claim(consumer);
  } else {
    fetch_new(consumer);
  }
}

// While there is a backlog, Redis prepares the next page as this one is being read.
void Fetcher::fetch_new(Consumer& consumer) {
  const size_t asked_for = page_size_;
  consumer.request_new(asked_for, true);
  for (bool reads_ahead = false;;) {
    if (reads_ahead) consumer.request_new(asked_for, false);
    const bool is_full = deliver(consumer.receive_new(), IdSet()).count == asked_for;
    std::unique_lock lock(mutex_);
    if (std::exchange(caught_up_, !is_full) == is_full) wake_();
    const bool goes_on = is_full && wants_page() && !stopping_ && acknowledged_ == decided_ &&
                         page_size_ >= asked_for && page_size_ < 2 * asked_for && Clock::now() < next_census_;
    lock.unlock();
    if (!reads_ahead && !goes_on) return;
    if (!reads_ahead) consumer.request_new(asked_for, false);
    reads_ahead = goes_on;
  }
}

void Fetcher::claim(Consumer& consumer) {
  const Census::Absentee absentee = absentees_.back();
  const auto [entries, asked_for] = consumer.claim(absentee, page_size_);
  const size_t claimed = entries.size();
  if (claimed == 0 || asked_for < page_size_) absentees_.pop_back();
  deliver(entries, known_ids());
  if (asked_for == 0) return;
  std::string text = fmt::format("took over {} entries of {} from {}", claimed, me_.stream, absentee.name);
  if (claimed < asked_for)
    text += fmt::format("; {} more are deleted or have been taken by another", asked_for - claimed);
  tell([&](News& news) { news.notices.push_back({"handover", text}); });
}

IdSet Fetcher::known_ids() const {
  const std::lock_guard lock(mutex_);
  IdRuns runs = held_.front(held_.size());
  runs.insert(runs.end(), of_other_tasks_.begin(), of_other_tasks_.end());
  return IdSet(std::move(runs));
}

Fetcher::Delivery Fetcher::deliver(TupleView entries, const IdSet& skipped) {
  Page page;
  IdRuns ids;
  std::optional<EntryId> last;
  size_t count = 0;
  size_t deleted = 0;
  for (const Value entry : entries) {
    ++count;
    if (entry.is(Type::null)) continue;  // Redis 6 claims a deleted entry so; it is then found among the pending ones
    std::array<Value, 2> parts;
    entry.items().unpack(parts);
    const auto& [id, fields] = parts;
    last = EntryId::parse(id.text());
    if (skipped.contains(*last)) continue;
    extend(ids, *last);
    deleted += fields.is(Type::null) ? 1 : 0;
    fields.is(Type::null) ? page.add({}) : format_.add(page, id, fields.items());
  }
  if (count > 0)
    page_size_ = std::clamp<size_t>(page_bytes * count / entries.encoded().size(), 1,
                                    std::min(count < page_size_ ? page_size_ : 4 * page_size_, largest_page_size));
  if (deleted > 0)
    tell([&](News& news) {
      news.notices.push_back({"gap", fmt::format("{} entries of {} were deleted while pending", deleted, me_.stream)});
    });

  if (ids.empty()) return {count, last};
  const std::lock_guard lock(mutex_);
  held_.push(ids);
  pages_.push_back(std::move(page));
  has_news_ = true;
  caught_up_ = false;
  wake_();
  return {count, last};
}

}  // namespace stormlite::redis
