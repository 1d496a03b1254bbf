#pragma once

#include <deque>
#include <map>

#include <boost/pool/pool_alloc.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "runtime/components/aggregation/time_format.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite {

struct HashOfBytes {
  using is_transparent = void;
  size_t operator()(std::string_view bytes) const { return hash_bytes(bytes); }
};

// For nodes that come and go with the records. The pools take no lock, since a worker's bolts share one thread.
template <class T>
using NodePool =
    boost::fast_pool_allocator<T, boost::default_user_allocator_new_delete, boost::details::pool::null_mutex, 32, 4096>;
template <class Key, class T>
using PooledMap = std::map<Key, T, std::less<>, NodePool<std::pair<const Key, T>>>;

// The first `count` values of a table's key, and the rest.
inline std::pair<TupleView, TupleView> split_key(TupleView key, size_t count) {
  Reader reader(key.encoded());
  for (; count > 0; --count) Value::decode(reader);
  const std::string_view rest = reader.rest();
  return {TupleView(key.encoded().substr(0, key.encoded().size() - rest.size())), TupleView(rest)};
}

// An index of a bolt's state by key, with one timer for each key. It is not saved, but rebuilt from the tables.
template <class Index>
class Schedule {
 public:
  class Slot;

 private:
  using Timers = std::multimap<Time, Slot*, std::less<>, NodePool<std::pair<const Time, Slot*>>>;

 public:
  class Slot : public Index {
   public:
    TupleView key() const { return TupleView(key_); }
    Time due() const { return timer_ ? (*timer_)->first : after_all_time; }

   private:
    friend Schedule;
    std::string key_;
    std::optional<typename Timers::iterator> timer_;
  };

  const Slot* find(TupleView key) const {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : *found;
  }
  // Adds the key if it is new.
  Slot& operator[](TupleView key) {
    if (const auto found = index_.find(key); found != index_.end()) return **found;
    if (free_.empty()) free_.push_back(&slots_.emplace_back());
    Slot& slot = *free_.back();
    free_.pop_back();
    slot.key_ = key.encoded();
    index_.insert(&slot);
    return slot;
  }

  void set_due(Slot& slot, Time due) {
    if (slot.timer_) timers_.erase(*slot.timer_);
    slot.timer_ = timers_.emplace_hint(timers_.end(), due, &slot);
  }
  void bring_forward(Slot& slot, Time due) {
    if (due < slot.due()) set_due(slot, due);
  }
  void erase(Slot& slot) {
    if (slot.timer_) timers_.erase(*slot.timer_);
    slot.timer_.reset();
    static_cast<Index&>(slot) = {};
    index_.erase(&slot);
    free_.push_back(&slot);
  }

  Time next_due() const { return timers_.empty() ? after_all_time : timers_.begin()->first; }
  Slot& next() { return *timers_.begin()->second; }

 private:
  struct ByKey {
    using is_transparent = void;
    using is_avalanching = void;
    static TupleView key_of(TupleView key) { return key; }
    static TupleView key_of(const Slot* slot) { return slot->key(); }
    size_t operator()(const auto& key) const { return hash_bytes(key_of(key).encoded()); }
    bool operator()(const auto& a, const auto& b) const { return key_of(a) == key_of(b); }
  };

  std::deque<Slot> slots_;
  std::vector<Slot*> free_;
  boost::unordered_flat_set<Slot*, ByKey, ByKey> index_;
  Timers timers_;
};

}  // namespace stormlite
