#include <fmt/core.h>

#include "runtime/components/aggregation/panes.hpp"
#include "runtime/components/aggregation/timed_bolt.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

constexpr int64_t most_windows_for_a_record = 1'000'000;
constexpr int64_t most_records_in_a_window = int64_t{1} << 50;

bool counts_records(const Options& options) { return options.has("size") && options.value("size").is(Type::integer); }

Time extent_of(const Options& options, std::string_view option) {
  const Value value = options.value(option);
  if (!value.is(counts_records(options) ? Type::integer : Type::text))
    throw Error(fmt::format(R"("{}" is {}; "size" and "slide" are both durations, like "10s", or both whole numbers )"
                            "of records",
                            option, preview(value)));
  if (value.is(Type::text)) return span_of(options, option);
  if (value.integer() < 1 || value.integer() > most_records_in_a_window)
    throw Error(fmt::format("\"{}\" must be from 1 to {} records", option, most_records_in_a_window));
  return value.integer();
}

// Windows of time start on multiples of the slide, and windows of records end on them.
Grid grid_of(const Options& options) {
  const Time size = extent_of(options, "size");
  const Time slide = options.has("slide") ? extent_of(options, "slide") : size;
  if (slide > size) throw Error(R"("slide" is more than "size", so some records would be in no window)");
  if (size / slide > most_windows_for_a_record)
    throw Error(fmt::format("each record would be in over {} windows; raise \"slide\"", most_windows_for_a_record));
  const Time offset = options.has("offset") ? microseconds_in(options.duration("offset")) : 0;
  return {size, slide, counts_records(options) ? 0 : (offset + size) % slide};
}

// A key's open panes or sessions, each with its start and its aggregates so far.
void show_open(const PooledMap<Time, const Groups::Entry*>& open, Groups& groups, TupleBuilder& members,
               const std::function<void(Time)>& add_start) {
  members.add("open");
  members.open_list();
  for (const auto& [start, group] : open) {
    members.open_object();
    members.add("from");
    add_start(start);
    groups.show(*group, members);
    members.close();
  }
  members.close();
}

class TimeWindows final : public TimedBolt {
 public:
  explicit TimeWindows(Context& context)
      : TimedBolt(context, grid_of(context.info().options).size), panes_(context, grid_of(context.info().options)) {}

  void check(const Input& input) override {
    TimedBolt::check(input);
    panes_.check(input);
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Panes::Key* found = panes_.schedule.find(key);
    if (found != nullptr) show_open(found->panes, panes_.groups, members, [&](Time at) { add_time(at, members); });
    return found != nullptr;
  }

 private:
  Time deadline(Time time) override { return panes_.pane_at(time).first_end; }
  void admit(const Input& input, TupleView key, Time time, CommitOutput& /*out*/) override {
    panes_.add(key, time, input);
  }
  size_t entry_count() const override { return panes_.groups.entry_count(); }
  Time next_due() const override { return panes_.schedule.next_due(); }

  void release_next(CommitOutput& out) override {
    if (const Time end = next_due(); std::exchange(bounds_end_, end) != end) {
      bounds_.clear();
      add_time(end - panes_.grid.size, bounds_);
      add_time(end, bounds_);
    }
    row_.clear();
    row_.add_all(bounds_.view());
    panes_.close_window(panes_.schedule.next(), row_);
    out.emit_tuple(StreamId::first, row_.view());
  }

  Panes panes_;
  TupleBuilder bounds_;  // the same for all the keys of a window
  Time bounds_end_ = before_all_time;
  TupleBuilder row_;
};

// A record's time is its position among its key's records.
class CountWindows final : public CommittingBolt {
 public:
  explicit CountWindows(Context& context)
      : panes_(context, grid_of(context.info().options)),
        seen_(context, "seen", context.info().options.texts("by").size()),
        key_(context.info().inputs[0].positions_of(context.info().options.texts("by")),
             context.info().inputs[0].fields.size()) {}

  void check(const Input& input) override { panes_.check(input); }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& out) override {
    const TupleView key = key_(input.values);
    int64_t& seen = seen_.update(key);
    panes_.add(key, seen, input);
    if (++seen % panes_.grid.slide == 0) emit(panes_.schedule[key], seen, out);
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Panes::Key* found = panes_.schedule.find(key);
    if (found != nullptr) show_open(found->panes, panes_.groups, members, [&](Time at) { members.add(at); });
    return found != nullptr;
  }

  // Records that no window has shown yet get a short one.
  bool finish(CommitOutput& out) override {
    while (panes_.schedule.next_due() != after_all_time) {
      if (!out.has_room()) return false;
      const auto& seen = *seen_.find(panes_.schedule.next().key());
      if (seen.value() % panes_.grid.slide != 0) emit(panes_.schedule.next(), seen.value(), out);
      panes_.discard(panes_.schedule[seen.key()]);
      seen_.erase(seen);
    }
    return true;
  }

 private:
  void emit(Panes::Key& key, int64_t seen, CommitOutput& out) {
    row_.clear();
    row_.add(std::max<int64_t>(key.due() - panes_.grid.size, 0));
    row_.add(seen);
    panes_.close_window(key, row_);
    out.emit_tuple(StreamId::first, row_.view());
  }

  Panes panes_;
  StateTable<int64_t> seen_;
  KeyPicker key_;
  TupleBuilder row_;
};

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

Shape describe_window(const Proposal& proposal) {
  const Options& options = proposal.options;
  std::vector<std::string> fields = options.texts("by");
  fields.insert(fields.begin(), {"window_start", "window_end"});
  Shape shape = TimedBolt::shape(proposal, fields, common_fields(proposal));
  Aggregates::add_to_shape(proposal, shape);
  depend_on(shape, options, {"size", "slide", "offset", "gap"});

  if (options.has("size") == options.has("gap")) {
    proposal.mistake("", R"(a window needs either "size", like "1m" or 100, or for sessions "gap", like "30m")");
    return shape;
  }
  check_option(proposal, "size", [&] { options.has("size") ? void(grid_of(options)) : void(span_of(options, "gap")); });
  for (const char* option : {"slide", "offset"})
    if (options.has(option) && options.has("gap")) proposal.mistake(option, "sessions have no such option; remove it");
  for (const char* option : {"time", "offset"})
    if (options.has(option) && counts_records(options))
      proposal.mistake(option, fmt::format(R"("size" is a number of records; for a time, write a unit, like "{}s")",
                                           options.integer("size")));
  return shape;
}

const Registration window_type({
    .name = "window",
    .section = Section::bolts,
    .summary = "Aggregates by key over tumbling, sliding or session windows",
    .options = TimedBolt::options_with({
        {"by", OptionKind::texts, "The key's fields; without it, all records are one group"},
        Aggregates::option(),
        {"size", OptionKind::any, "A duration, like \"1m\", or a number of records"},
        {"slide", OptionKind::any, "How often a window ends; by default its size"},
        {"offset", OptionKind::duration, "Starts the windows this much later, as for days that begin at 05:00 UTC"},
        {"gap", OptionKind::duration, "In place of a size: the silence that ends a key's session"},
    }),
    .describe = describe_window,
    .create =
        [](Context& context) {
          const Options& options = context.info().options;
          return options.has("gap")        ? construct<SessionWindows>(context)
                 : counts_records(options) ? construct<CountWindows>(context)
                                           : construct<TimeWindows>(context);
        },
});

}  // namespace
}  // namespace stormlite
