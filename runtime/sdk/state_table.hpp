// Managed keyed state. The table lives in memory; each checkpoint adds the entries that changed to a log, and a
// restart reads the log back. To keep the log short, a sweep copies a few unchanged entries with each checkpoint too,
// and once it has been round, everything from before it can go.
#pragma once

#include <array>
#include <deque>

#include <boost/container/string.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "runtime/sdk/context.hpp"
#include "runtime/tuple/hash.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {

// The runtime's side of a table.
class StateTableBase {
 public:
  class Log {
   public:
    virtual void erased(TupleView key) = 0;
    // Returns where to pack the key's value.
    virtual TupleBuilder& changed(TupleView key) = 0;

   protected:
    ~Log() = default;
  };

  StateTableBase(std::string table_name, size_t key_fields) : name(std::move(table_name)), grouped_by(key_fields) {}
  StateTableBase(const StateTableBase&) = delete;
  StateTableBase& operator=(const StateTableBase&) = delete;

  virtual size_t size() const = 0;
  virtual size_t changes() const = 0;
  virtual void reserve(size_t keys) = 0;
  // Restores the entries at the reader, up to its end or an erasure. Returns how many there were.
  virtual size_t restore_run(Reader& entries) = 0;
  // For an entry that came from another task, and so has yet to be logged by this one.
  virtual void adopt(TupleView key, Reader& value) = 0;
  virtual void restore_erasure(TupleView key) = 0;
  virtual void save_changes(Log& log) = 0;
  // Logs the entries in up to `slots` slots from `cursor`, which it moves on. True when it has reached the end.
  virtual bool sweep(Log& log, size_t& cursor, size_t slots) = 0;

  // Logs the entries whose keys begin with these values.
  virtual void show(TupleView key, Log& log) const = 0;

  const std::string name;
  const size_t grouped_by;

 protected:
  ~StateTableBase() = default;
};

// Keys that wait to be looked up together, so that their cache misses overlap.
class KeyBatch {
 public:
  void add(TupleView key) {
    keys_[size_++] = {hash_bytes(key.encoded()), bytes_.size(), key.encoded().size()};
    bytes_.append(key.encoded());
  }
  bool full() const { return size_ == keys_.size(); }

 private:
  template <class T>
  friend class StateTable;
  struct Key {
    uint64_t hash;
    size_t at;
    size_t size;
  };

  std::array<Key, 64> keys_{};
  size_t size_ = 0;
  Buffer bytes_;
};

// A map from keys to T, which is anything that pack.hpp can pack. Make it a member of a CommittingBolt. References to
// entries stay valid until they are erased, but a change counts only if the entry was obtained through update() or
// change() since the last checkpoint: do not change through a reference kept from an earlier call.
template <class T>
class StateTable final : public StateTableBase {
 public:
  class Entry {
   public:
    TupleView key() const { return TupleView({key_.data(), key_.size()}); }
    const T& value() const { return value_; }

   private:
    friend StateTable;
    boost::container::string key_;
    T value_{};
    bool live_ = false;
    bool listed_ = false;  // in changed_
    bool logged_ = false;
  };

  // The first `key_fields` values of each key are the ones that the bolt is grouped by, so that entries can follow
  // their keys to other tasks. Any further values are the bolt's own, such as the start of a window.
  StateTable(Context& context, std::string table_name, size_t key_fields)
      : StateTableBase(std::move(table_name), key_fields) {
    context.attach(*this);
  }

  size_t size() const override { return index_.size(); }

  const Entry* find(TupleView key) const {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : *found;
  }
  // Adds the key, with T{}, if it is new.
  const Entry& find_or_add(TupleView key) {
    const Entry* entry = find(key);
    return entry != nullptr ? *entry : mark(add(key));
  }
  // Calls visit(find_or_add(key)) for each key in order, and empties the batch.
  template <class Visit>
  void find_or_add_each(KeyBatch& batch, Visit&& visit) {
    const std::span keys(batch.keys_.data(), std::exchange(batch.size_, 0));
    for (const KeyBatch::Key& key : keys) index_.find(Prefetch{key.hash});
    for (const auto& [hash, at, size] : keys) {
      const Hashed key{TupleView({batch.bytes_.data() + at, size}), hash};
      const auto found = index_.find(key);
      visit(found != index_.end() ? **found : mark(add(key.key)));
    }
    batch.bytes_.clear();
  }
  T& change(const Entry& entry) { return mark(const_cast<Entry&>(entry)).value_; }
  T& update(TupleView key) { return change(find_or_add(key)); }

  void erase(const Entry& entry) {
    if (entry.logged_) erased_.emplace_back(entry.key().encoded());
    remove(const_cast<Entry&>(entry));
  }

  // For walking the table a part at a time: an entry keeps its slot until it is erased. Empty slots give nullptr.
  size_t slot_count() const { return slots_.size(); }
  const Entry* at_slot(size_t slot) const { return slots_[slot].live_ ? &slots_[slot] : nullptr; }

 private:
  struct Hashed {
    TupleView key;
    uint64_t hash;
  };
  // Finds the entry that probably has this hash, and only asks for its memory.
  struct Prefetch {
    uint64_t hash;
  };
  struct ByKey {
    using is_transparent = void;
    using is_avalanching = void;
    static TupleView key_of(TupleView key) { return key; }
    static TupleView key_of(const Hashed& hashed) { return hashed.key; }
    static TupleView key_of(const Entry* entry) { return entry->key(); }
    size_t operator()(const auto& key) const { return hash_bytes(key_of(key).encoded()); }
    size_t operator()(const Hashed& key) const { return key.hash; }
    size_t operator()(const Prefetch& key) const { return key.hash; }
    bool operator()(const auto& a, const auto& b) const { return key_of(a) == key_of(b); }
    bool operator()(const Prefetch& /*key*/, const auto& entry) const {
      prefetch(*entry);
      return true;
    }
  };

  // The empty asm keeps GCC from deleting, as useless, a search that does nothing else.
  static void prefetch(const Entry& entry) {
    __builtin_prefetch(&entry);
    __builtin_prefetch(&entry.logged_);
    asm volatile("");
  }

  Entry& mark(Entry& entry) {
    if (!entry.listed_) {
      entry.listed_ = true;
      changed_.push_back(&entry);
    }
    return entry;
  }

  Entry& fill_slot(TupleView key) {
    if (free_.empty()) free_.push_back(&slots_.emplace_back());
    Entry& entry = *free_.back();
    free_.pop_back();
    entry.key_.assign(key.encoded().data(), key.encoded().size());
    entry.live_ = true;
    return entry;
  }

  [[gnu::noinline]] Entry& add(TupleView key) {
    Entry& entry = fill_slot(key);
    index_.insert(&entry);
    return entry;
  }

  void remove(Entry& entry) {
    index_.erase(&entry);
    entry.key_.clear();
    entry.value_ = T{};
    entry.live_ = entry.logged_ = false;
    free_.push_back(&entry);
  }

  size_t changes() const override { return changed_.size() + erased_.size(); }

  void reserve(size_t keys) override { index_.reserve(keys); }

  // A batch at a time, so that the cache misses overlap. A run has no key twice.
  size_t restore_run(Reader& entries) override {
    std::array<std::pair<Hashed, T>, 64> room{};
    std::vector<Entry*> added;
    for (size_t restored = 0, taken = 0;; restored += taken) {
      for (taken = 0; taken < room.size() && !entries.done(); ++taken) {
        Reader ahead = entries;
        const Value key = Value::decode(ahead);
        if (!key.is(Type::list)) break;
        room[taken].first = {key.items(), hash_bytes(key.content())};
        room[taken].second = unpack<T>(ahead);
        entries = ahead;
      }
      if (taken == 0) return restored;
      const std::span batch(room.data(), taken);
      for (const auto& [key, value] : batch) index_.find(Prefetch{key.hash});
      for (auto& [key, value] : batch) {
        const auto found = index_.find(key);
        Entry& entry = found != index_.end() ? **found : *added.emplace_back(&fill_slot(key.key));
        entry.value_ = std::move(value);
        entry.logged_ = true;
      }
      // Hashing a key that was just written would wait for the last insertion's cache miss.
      for (Entry* entry : added) index_.insert(entry);
      added.clear();
    }
  }

  void adopt(TupleView key, Reader& value) override {
    const auto found = index_.find(key);
    Entry& entry = mark(found == index_.end() ? add(key) : **found);
    entry.value_ = unpack<T>(value);
    entry.logged_ = true;
  }

  void restore_erasure(TupleView key) override {
    if (const auto found = index_.find(key); found != index_.end()) remove(**found);
  }

  void save_changes(Log& log) override {
    for (const std::string& key : erased_) log.erased(TupleView(key));
    erased_.clear();
    constexpr size_t prefetch_distance = 16;
    for (size_t i = 0; i < changed_.size(); ++i) {
      if (i + prefetch_distance < changed_.size()) prefetch(*changed_[i + prefetch_distance]);
      Entry& entry = *changed_[i];
      entry.listed_ = false;
      entry.logged_ = entry.live_;
      if (entry.live_) pack(log.changed(entry.key()), entry.value_);
    }
    changed_.clear();
  }

  bool sweep(Log& log, size_t& cursor, size_t slots) override {
    for (const size_t end = std::min(cursor + slots, slots_.size()); cursor < end; ++cursor)
      if (const Entry& entry = slots_[cursor]; entry.live_ && !entry.listed_)
        pack(log.changed(entry.key()), entry.value_);
    return cursor == slots_.size();
  }

  void show(TupleView key, Log& log) const override {
    // Where keys are just those values, there is no need to search.
    if (const Entry* entry = find(key)) return pack(log.changed(key), entry->value_);
    if (index_.empty() || (*index_.begin())->key().size() == grouped_by) return;
    for (const Entry& entry : slots_)
      if (entry.live_ && entry.key().encoded().starts_with(key.encoded())) pack(log.changed(entry.key()), entry.value_);
  }

  std::deque<Entry> slots_;
  boost::unordered_flat_set<Entry*, ByKey, ByKey> index_;
  std::vector<Entry*> free_;
  std::vector<Entry*> changed_;
  std::vector<std::string> erased_;
};

}  // namespace stormlite
