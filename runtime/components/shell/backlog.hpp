// The tuples that a shell bolt's child has been sent and has not answered.
//
// A child reads in order, so its ack of a tuple shows that it has read all before it, and so does its answer to a
// heartbeat sent behind them. Only the unread tuples are limited, to about what the child reads in a tenth of a second,
// so that a tick never waits long behind them. It may keep as many as it likes once it has read them, as a batching
// bolt does.
#pragma once

#include <algorithm>
#include <deque>

#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/sdk/bolt.hpp"

namespace stormlite::shell {

class Backlog {
 public:
  static constexpr size_t smallest_limit = 2;
  static constexpr size_t largest_limit = 8192;
  static constexpr Duration horizon = std::chrono::milliseconds(100);

  // Tuples are held with consecutive ids.
  void sent(Held tuple) {
    if (unread() == 0) read_ = number_of(tuple) - 1;
    sent_ = number_of(tuple);
  }
  void heartbeat_sent() { heartbeats_.push_back(sent_); }

  void heartbeat_answered(Instant now) {
    if (heartbeats_.empty()) return;
    read_up_to(heartbeats_.front(), now);
    heartbeats_.pop_front();
  }
  // It was acked or failed.
  void answered(Held tuple, Instant now) {
    const uint64_t id = number_of(tuple);
    if (id <= read_ || id > sent_) return void(kept_.erase(id));
    read_up_to(id - 1, now);
    advance(id);
  }

  // Call on each turn, before the others.
  void adapt(Instant now) {
    if (now - period_began_ < horizon) return;
    const size_t rate = read_in_period_ * horizon / (now - period_began_);
    limit_ = std::clamp(rate, smallest_limit, largest_limit);
    read_in_period_ = 0;
    period_began_ = now;
  }

  size_t unread() const { return sent_ - read_; }
  // Roughly how long the unread tuples will keep it busy; nothing if they are too few to tell.
  Duration work_ahead() const {
    constexpr size_t too_few = 16;
    return unread() < too_few ? Duration() : Duration(horizon.count() * unread() / limit_);
  }
  bool is_full() const { return unread() >= limit_; }
  bool is_empty() const { return unread() == 0 && kept_.empty(); }
  bool awaits_heartbeat() const { return !heartbeats_.empty(); }

  // Calls extend(tuple) for those that only wait behind the one that the child is working on.
  void for_each_queued(auto&& extend) const {
    for (uint64_t id = read_ + 2; id <= sent_; ++id) extend(Held{id});
  }
  // The same for all of them, when it is not the child that holds things up.
  void for_each_unanswered(Instant now, auto&& extend) {
    for (uint64_t id = read_ + 1; id <= sent_; ++id) extend(Held{id});
    for (auto& [id, since] : kept_) {
      extend(Held{id});
      since = now;
    }
  }
  // They have timed out.
  void forget_kept_before(Instant time) {
    boost::unordered::erase_if(kept_, [&](const auto& tuple) { return tuple.second < time; });
  }

 private:
  void read_up_to(uint64_t last, Instant now) {
    for (uint64_t id = read_ + 1; id <= last; ++id) kept_.emplace(id, now);
    if (last > read_) advance(last);
  }
  void advance(uint64_t last) {
    read_in_period_ += last - read_;
    limit_ = std::min(limit_ + (last - read_), largest_limit);
    read_ = last;
  }

  uint64_t sent_ = 0;
  uint64_t read_ = 0;
  std::deque<uint64_t> heartbeats_;                    // for each unanswered one, the last tuple before it
  boost::unordered_flat_map<uint64_t, Instant> kept_;  // read and not answered, and since when
  size_t limit_ = smallest_limit;
  size_t read_in_period_ = 0;
  Instant period_began_{};
};

}  // namespace stormlite::shell
