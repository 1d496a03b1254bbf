#pragma once

#include "runtime/components/aggregation/event_clock.hpp"
#include "runtime/sdk/fields.hpp"

namespace stormlite {

// A bolt that holds records until their time has passed: event time with the option "time", and else arrival time.
// It gives each record its time, sets the late ones aside, and releases what is due as the subscribers make room.
class TimedBolt : public CommittingBolt {
 public:
  static constexpr StreamId late_stream{1};

  // `own`, and the options about time.
  static std::vector<OptionSpec> options_with(std::vector<OptionSpec> own);
  // Checks those options and the keys, and declares the stream "late" after the default one.
  static Shape shape(const Proposal& proposal, std::vector<std::string> fields, std::vector<std::string> late_fields);
  // An option's text or texts for one input: "right_by" and "right_time" stand in for a join's second.
  static std::vector<std::string> names_for(const Options& options, const std::string& option, size_t input);

  void check(const Input& input) override;
  void apply(const Input& input, Origin origin, CommitOutput& out) final;
  void on_flow(Origin origin, Flow flow, CommitOutput& out) final;
  void poll(CommitOutput& out) final;
  bool finish(CommitOutput& out) final;
  std::string save(CheckpointId checkpoint) final;
  TaskId awaited() const final;

 protected:
  // `reach`: how long after its own time a record can still have something due.
  TimedBolt(Context& context, Time reach);

  // The watermark at which a record of this time is late.
  virtual Time deadline(Time time) { return time + 1; }
  virtual void admit(const Input& input, TupleView key, Time time, CommitOutput& out) = 0;
  virtual size_t entry_count() const = 0;
  // after_all_time if it holds nothing.
  virtual Time next_due() const = 0;
  virtual void release_next(CommitOutput& out) = 0;
  virtual TupleView late_row(const Input& input) { return input.values; }

  // In the manner of the input's times.
  void add_time(Time time, TupleBuilder& to) const {
    dates_ ? TimeFormat::add_date(time, to) : inputs_.front().format.add_number(time, to);
  }

 private:
  struct InputFields {
    KeyPicker key;
    TimeFormat format;
    std::string time_name;
    size_t time = 0;
  };

  EventClock::Now now() const;
  bool release(Time through, CommitOutput& out);
  void set_aside(const Input& input, Time time, Time watermark, CommitOutput& out);
  void restore();

  Context& context_;
  const bool by_arrival_;
  const bool late_has_subscriber_;
  const Time lateness_;
  std::vector<InputFields> inputs_;
  EventClock clock_;
  Time wall_offset_;
  std::optional<Time> backlog_;  // the watermark that it is catching up with, for lack of room

  Time released_ = before_all_time;
  int64_t late_ = 0;
  bool dates_;
};

// A positive duration, from an option. Throws Error.
Time span_of(const Options& options, std::string_view option);
// Makes resuming depend on these options.
void depend_on(Shape& shape, const Options& options, std::initializer_list<const char*> names);

}  // namespace stormlite
