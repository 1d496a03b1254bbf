#include "runtime/components/aggregation/timed_bolt.hpp"

#include <fmt/core.h>

#include "runtime/tuple/json_writer.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

constexpr Time least_default_jump = microseconds_in(std::chrono::minutes(15));
// Up to this much state, sources may be any distance apart.
constexpr size_t entries_before_waiting = 50'000;

struct SavedTime {
  // Task numbers shift when a topology is edited, so each source's component and index are stored with its number.
  std::map<TaskId, std::pair<std::string, size_t>> sources;
  EventClock::Saved clock;
  Time released;
  int64_t late;
  bool dates;
};

std::map<TaskId, std::pair<std::string, size_t>> source_names(const TaskInfo& info) {
  std::map<TaskId, std::pair<std::string, size_t>> names;
  for (const TaskId source : info.sources)
    for (const Neighbour& component : info.components)
      if (const size_t index = number_of(source) - number_of(component.first_task); index < component.parallelism)
        names[source] = {component.name, index};
  return names;
}

Time measure_wall_offset() {
  return microseconds_in(std::chrono::system_clock::now().time_since_epoch() -
                         std::chrono::steady_clock::now().time_since_epoch());
}

std::string option_for(const Options& options, const std::string& option, size_t input) {
  return input == 1 && options.has("right_" + option) ? "right_" + option : option;
}

EventClock::Rules clock_rules(const Options& options, Time reach) {
  const Time lateness = microseconds_in(options.duration("lateness"));
  const Time max_jump =
      options.has("max_jump") ? span_of(options, "max_jump") : std::max(least_default_jump, 2 * (reach + lateness));
  return {.lateness = lateness, .max_jump = max_jump, .reach = reach, .idle = options.duration("idle")};
}

}  // namespace

Time span_of(const Options& options, std::string_view option) {
  const Time span = microseconds_in(options.duration(option));
  if (span <= 0) throw Error(fmt::format("\"{}\" must be longer than zero", option));
  return span;
}

void depend_on(Shape& shape, const Options& options, std::initializer_list<const char*> names) {
  for (const char* name : names) shape.identity[name] = options.has(name) ? to_json(options.value(name)) : "";
}

std::vector<OptionSpec> TimedBolt::options_with(std::vector<OptionSpec> own) {
  own.insert(
      own.end(),
      {{"time", OptionKind::text, "The field with the event's time; without it, the time of arrival counts"},
       {"time_format", OptionKind::text,
        "unix, unix_ms, unix_us, unix_ns, iso8601 or a pattern like \"%d.%m.%Y %H:%M\"; by default Unix seconds, ISO "
        "8601 or an access log's"},
       {"time_zone", OptionKind::text, "For dates that name none, like \"Europe/Paris\"; by default UTC"},
       {"lateness", OptionKind::duration, "How far a record may lag behind the newest of its source", "\"5s\""},
       {"idle", OptionKind::duration, "How long to wait for a source that is caught up and silent", "\"30s\""},
       {"max_jump", OptionKind::duration,
        "How far one record alone can move event time; by default 15m, or more with long windows"}});
  return own;
}

std::vector<std::string> TimedBolt::names_for(const Options& options, const std::string& option, size_t input) {
  const std::string name = option_for(options, option, input);
  return option == "time" && options.has(name) ? std::vector{options.text(name)} : options.texts(name);
}

Shape TimedBolt::shape(const Proposal& proposal, std::vector<std::string> fields,
                       std::vector<std::string> late_fields) {
  const Options& options = proposal.options;
  check_option(proposal, "", [&] { require_distinct(fields); });
  Shape shape{.role = Role::committing_bolt,
              .streams = {{std::string(default_stream), std::move(fields)}, {"late", std::move(late_fields)}},
              .checks_input = true};
  for (size_t input = 0; input < proposal.inputs.size(); ++input) {
    shape.keys.push_back(names_for(options, "by", input));
    for (const char* option : {"by", "time"})
      check_option(proposal, option, [&] { proposal.inputs[input].positions_of(names_for(options, option, input)); });
  }
  check_option(proposal, "time_format", [&] { TimeFormat{options}; });
  if (options.has("right_time_format"))
    check_option(proposal, "right_time_format", [&] { TimeFormat(options, "right_time_format"); });
  check_option(proposal, "max_jump", [&] { clock_rules(options, 0); });
  for (const char* option : {"time_format", "time_zone", "max_jump", "right_time", "right_time_format"})
    if (options.has(option) && !options.has("time"))
      proposal.mistake(option, "this is about event time; name the field that holds it with \"time\"");
  depend_on(shape, options, {"by", "time"});
  return shape;
}

TimedBolt::TimedBolt(Context& context, Time reach)
    : context_(context),
      by_arrival_(!context.info().options.has("time")),
      late_has_subscriber_(has_subscriber(context.info(), late_stream)),
      lateness_(clock_rules(context.info().options, reach).lateness),
      clock_(clock_rules(context.info().options, reach), context.info().sources, context.now()),
      wall_offset_(measure_wall_offset()),
      dates_(by_arrival_) {
  const Options& options = context.info().options;
  for (const InputStream& stream : context.info().inputs) {
    const size_t input = inputs_.size();
    inputs_.push_back({KeyPicker(stream.positions_of(names_for(options, "by", input)), stream.fields.size()),
                       TimeFormat(options, option_for(options, "time_format", input))});
    if (by_arrival_) continue;
    inputs_.back().time_name = names_for(options, "time", input).front();
    inputs_.back().time = stream.position_of(inputs_.back().time_name);
  }
  restore();
}

// After a change of parallelism a task has keys from any of the old ones, so it goes on from the furthest.
void TimedBolt::restore() {
  const TaskInfo& info = context_.info();
  const std::span<const std::string> states = context_.saved_states();
  const auto sources = source_names(info);
  for (size_t task = 0; task < states.size(); ++task) {
    if (states.size() == info.parallelism && task != info.index) continue;
    const auto saved = unpacked<SavedTime>(states[task]);
    EventClock::Saved renumbered{.newest_ended = saved.clock.newest_ended};
    for (const auto& [origin, clock] : saved.clock.clocks)
      for (const auto& [source, name] : sources)
        if (name == saved.sources.at(origin.source)) renumbered.clocks.push_back({{source, origin.partition}, clock});
    clock_.restore(renumbered);
    released_ = std::max(released_, saved.released);
    dates_ |= saved.dates;
    if (task % info.parallelism == info.index) late_ += saved.late;
  }
  if (!by_arrival_) context_.set_gauge("late", late_);
}

std::string TimedBolt::save(CheckpointId /*checkpoint*/) {
  return packed(SavedTime{source_names(context_.info()), clock_.save(), released_, late_, dates_});
}

TaskId TimedBolt::awaited() const { return entry_count() > entries_before_waiting ? clock_.straggler() : TaskId{}; }

EventClock::Now TimedBolt::now() const {
  const Instant instant = context_.now();
  return {instant, microseconds_in(instant.time_since_epoch()) + wall_offset_};
}

void TimedBolt::check(const Input& input) {
  InputFields& fields = inputs_[input.stream];
  if (!by_arrival_) fields.format.read(fields.time_name, input.values[fields.time]);
}

void TimedBolt::apply(const Input& input, Origin origin, CommitOutput& out) {
  InputFields& fields = inputs_[input.stream];
  if (by_arrival_) return admit(input, fields.key(input.values), std::max(now().wall, released_), out);

  const Value value = input.values[fields.time];
  const Time time = fields.format.read(fields.time_name, value);
  dates_ = dates_ || fields.format.is_date(value);
  // An origin's own watermark is ahead of what has been released, unless the origin is new or was idle.
  Time watermark = released_;
  if (origin.source != TaskId{}) watermark = std::max(watermark, clock_.observe(origin, out.place(), time, now()));
  if (deadline(time) <= watermark) return set_aside(input, time, watermark, out);
  admit(input, fields.key(input.values), time, out);
}

void TimedBolt::set_aside(const Input& input, Time time, Time watermark, CommitOutput& out) {
  context_.set_gauge("late", ++late_);
  if (late_has_subscriber_) return out.emit_tuple(late_stream, late_row(input));
  const InputFields& fields = inputs_[input.stream];
  // Longer than this, a Duration would overflow.
  constexpr Time longest = microseconds_in(std::chrono::hours(24) * 365 * 200);
  const Time lag = std::min(watermark + lateness_ - time, longest);
  out.dead_letter(input.stream, input.values,
                  fmt::format(R"(late: the field "{}" is {}, which is {} behind; raise "lateness", or give the stream )"
                              R"("late" a subscriber)",
                              fields.time_name, preview(input.values[fields.time]),
                              format_duration(std::chrono::microseconds(lag))),
                  out.place());
}

void TimedBolt::on_flow(Origin origin, Flow flow, CommitOutput& /*out*/) { clock_.set_flow(origin, flow, now()); }

bool TimedBolt::release(Time through, CommitOutput& out) {
  if (next_due() > through) return true;
  context_.request_checkpoint(false);
  for (Time due = next_due(); due <= through; due = next_due()) {
    if (!out.has_room()) return false;
    released_ = std::max(released_, due);
    release_next(out);
  }
  return true;
}

void TimedBolt::poll(CommitOutput& out) {
  if (by_arrival_) wall_offset_ = measure_wall_offset();
  const EventClock::Now present = now();
  const Time watermark = by_arrival_ ? present.wall : clock_.watermark(present);
  const Time through = std::min(watermark, backlog_.value_or(after_all_time));
  const bool caught_up = release(through, out);
  if (caught_up == backlog_.has_value()) out.set_accepting(caught_up);
  if (caught_up && backlog_) clock_.restart_silence(present.instant);
  backlog_ = caught_up ? std::nullopt : std::optional(through);
  if (const Instant review = clock_.review_pace(present.instant); review != never && awaited() != TaskId{})
    context_.wake_at(review);

  const Time due = next_due();
  if (!caught_up || due == after_all_time) return;
  const Instant next = due <= watermark ? present.instant
                       : by_arrival_    ? present.instant + std::chrono::microseconds(due - present.wall)
                                        : clock_.next_change(due, present);
  if (next != never) context_.wake_at(next);
}

bool TimedBolt::finish(CommitOutput& out) { return release(after_all_time - 1, out); }

}  // namespace stormlite
