#include "runtime/components/aggregation/window.hpp"

namespace stormlite {
namespace {

// A session is stored under the time of the record that began it, which no other session of the key can hold.
class SessionWindows final : public TimedBolt {
 public:
  explicit SessionWindows(Context& context)
      : TimedBolt(context, span_of(context.info().options, "gap")),
        gap_(span_of(context.info().options, "gap")),
        groups_(context, 1) {
    groups_.for_each([&](const Groups::Entry& session) {
      index(schedule_[split_key(session.key(), groups_.table.grouped_by).first], session);
    });
  }

  void check(const Input& input) override {
    TimedBolt::check(input);
    groups_.check(input);
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Sessions* found = schedule_.find(key);
    if (found != nullptr) show_open(*found, groups_, members, [&](Time at) { add_time(at, members); });
    return found != nullptr;
  }

 private:
  struct Sessions : PooledMap<Time, const Groups::Entry*> {};  // by their first record

  void admit(const Input& input, TupleView key, Time time, CommitOutput& /*out*/) override {
    auto& sessions = schedule_[key];
    const auto after = sessions.upper_bound(time);
    const Groups::Entry* before = after == sessions.begin() ? nullptr : std::prev(after)->second;
    const bool extends_before = before != nullptr && time < before->value().last + gap_;
    row_.clear();
    row_.add_all(key);
    row_.add(time);
    const Groups::Entry* session = &groups_.add(extends_before ? before->key() : row_.view(), time, input);
    if (after != sessions.end() && after->first < time + gap_) {
      session = &groups_.merge(*session, *after->second);
      sessions.erase(after);
    } else if (extends_before) {
      return;
    }
    index(sessions, *session);
  }

  void index(Schedule<Sessions>::Slot& sessions, const Groups::Entry& session) {
    sessions[session.value().first] = &session;
    schedule_.bring_forward(sessions, session.value().last + gap_);
  }

  size_t entry_count() const override { return groups_.entry_count(); }
  Time next_due() const override { return schedule_.next_due(); }

  // A session that grows leaves its timer alone, so the timer may come too early.
  void release_next(CommitOutput& out) override {
    auto& sessions = schedule_.next();
    const Groups::Entry& oldest = *sessions.begin()->second;
    if (oldest.value().last + gap_ <= sessions.due()) {
      row_.clear();
      add_time(oldest.value().first, row_);
      add_time(oldest.value().last + gap_, row_);
      row_.add_all(sessions.key());
      groups_.add_results(oldest, row_);
      out.emit_tuple(StreamId::first, row_.view());
      groups_.erase(oldest);
      sessions.erase(sessions.begin());
    }
    if (sessions.empty()) return schedule_.erase(sessions);
    schedule_.set_due(sessions, sessions.begin()->second->value().last + gap_);
  }

  const Time gap_;
  Groups groups_;
  Schedule<Sessions> schedule_;
  TupleBuilder row_;
};

}  // namespace

std::unique_ptr<Component> make_session_windows(Context& context) { return std::make_unique<SessionWindows>(context); }

}  // namespace stormlite
