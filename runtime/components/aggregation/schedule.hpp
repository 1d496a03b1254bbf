#pragma once

#include <map>

#include <boost/unordered_map.hpp>

#include "runtime/components/aggregation/time_format.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite {

struct HashOfBytes {
  using is_transparent = void;
  size_t operator()(std::string_view bytes) const { return hash_bytes(bytes); }
};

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
  class Slot : public Index {
   public:
    TupleView key() const { return key_; }
    Time due() const { return timer_ ? (*timer_)->first : after_all_time; }

   private:
    friend Schedule;
    TupleView key_;
    std::optional<typename std::multimap<Time, Slot*>::iterator> timer_;
  };

  const Slot* find(TupleView key) const {
    const auto found = slots_.find(key.encoded());
    return found == slots_.end() ? nullptr : &found->second;
  }
  // Adds the key if it is new.
  Slot& operator[](TupleView key) {
    if (const auto found = slots_.find(key.encoded()); found != slots_.end()) return found->second;
    auto& [stored, slot] = *slots_.try_emplace(std::string(key.encoded())).first;
    slot.key_ = TupleView(stored);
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
    slots_.erase(slots_.find(slot.key_.encoded()));
  }

  Time next_due() const { return timers_.empty() ? after_all_time : timers_.begin()->first; }
  Slot& next() { return *timers_.begin()->second; }

 private:
  boost::unordered_map<std::string, Slot, HashOfBytes, std::equal_to<>> slots_;
  std::multimap<Time, Slot*> timers_;
};

}  // namespace stormlite
