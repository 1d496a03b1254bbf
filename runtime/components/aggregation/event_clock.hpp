// How far event time has come. Each origin has a clock of its own, moved only by its own records in their own order,
// so whether a record is late depends on the data alone, and not on replays or on which source runs faster. Results
// are released as the slowest of these clocks passes them.
#pragma once

#include <map>

#include "runtime/components/aggregation/time_format.hpp"
#include "runtime/sdk/committing_bolt.hpp"

namespace stormlite {

// One origin's clock. It follows the newest record, but takes a leap only when several records in a row agree.
struct OriginClock {
  static constexpr size_t records_to_believe_a_leap = 5;

  // A leap to beyond `present` is never believed.
  void observe(Time time, Time max_jump, Time present) {
    if (!confirmed || !leaps.empty() || time > newest + max_jump) [[unlikely]]
      return observe_in_doubt(time, max_jump, present);
    newest = std::max(newest, time);
  }
  void observe_in_doubt(Time time, Time max_jump, Time present);
  Time reached() const { return confirmed ? newest : before_all_time; }

  Time newest = before_all_time;
  bool confirmed = false;   // a second record has shown that the first was not from the far future
  std::vector<Time> leaps;  // the latest records, if they were all far ahead of `newest`
};

class EventClock {
 public:
  struct Rules {
    Time lateness;
    Time max_jump;
    Time reach;  // how long after its own time a record can still have something due
    Duration idle;
  };
  struct Now {
    Instant instant;
    Time wall;
  };

  EventClock(Rules rules, std::span<const TaskId> sources, Instant now);

  // Returns the origin's watermark: a record that was needed by then is late.
  Time observe(Origin origin, Time time, Now now) {
    if (last_ == nullptr || origin != last_origin_) [[unlikely]] {
      last_ = &tracks_[origin];
      last_origin_ = origin;
    }
    last_->heard = heard_ = now.instant;
    last_->clock.observe(time, rules_.max_jump, now.wall);
    return last_->clock.reached() - rules_.lateness;
  }
  void set_flow(Origin origin, Flow flow, Now now);
  // Tuples may be waiting that the bolt has not let in, so the silence up to now proves nothing.
  void restart_silence(Instant now);

  // Whatever is due by this time can be released.
  Time watermark(Now now) const;
  // When silence alone may have moved the watermark towards `due`.
  Instant next_change(Time due, Now now) const;

  // The slowest source that has more to give, if another is further ahead of it than records are kept anyway.
  TaskId straggler() const;

  struct Saved {
    std::vector<std::pair<Origin, OriginClock>> clocks;
    Time newest_ended = before_all_time;
  };
  Saved save() const;
  // May be called with the states of several tasks.
  void restore(const Saved& saved);

 private:
  struct Track {
    OriginClock clock;
    Flow flow = Flow::active;
    Instant heard;
  };

  Instant quiet_from(const Track& track) const { return track.flow == Flow::idle ? track.heard + rules_.idle : never; }
  Time newest_plausible(const OriginClock& clock, Now now) const;
  Time newest_of_all(Now now) const;

  const Rules rules_;
  std::map<Origin, Track> tracks_;  // those that have not ended
  Time newest_ended_ = before_all_time;
  Instant heard_;
  Track* last_ = nullptr;
  Origin last_origin_;
};

}  // namespace stormlite
