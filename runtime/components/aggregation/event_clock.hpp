// How far event time has come. Each origin has a clock of its own, moved only by its own records in their own order,
// so whether a record is late depends on the data alone, and not on replays or on which source runs faster. Results
// are released as the slowest of these clocks passes them.
#pragma once

#include <map>

#include "runtime/components/aggregation/time_format.hpp"
#include "runtime/sdk/committing_bolt.hpp"

namespace stormlite {

// One origin's clock. It follows the newest record, but takes a leap only when several records in a row agree.
// Tuples of one message, or of the very same time, may all stem from one record, and so count as one.
struct OriginClock {
  static constexpr size_t records_to_believe_a_leap = 5;

  bool is_in_doubt(Time time, Time max_jump) const { return !confirmed || !leaps.empty() || time > newest + max_jump; }
  // A leap to beyond `present` is never believed. `is_news`: no tuple of this message has been counted. Returns whether
  // this one has.
  bool observe_in_doubt(Time time, bool is_news, Time max_jump, Time present);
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

  // Returns the origin's watermark: a record that was needed by then is late. `message` tells the origin's
  // messages apart.
  Time observe(Origin origin, Place message, Time time, Now now) {
    if (last_ == nullptr || origin != last_origin_) [[unlikely]] {
      last_ = &track_of(origin, now.instant);
      last_origin_ = origin;
    }
    last_->heard = heard_ = now.instant;
    ++last_->pace.records;
    if (last_->clock.is_in_doubt(time, rules_.max_jump)) [[unlikely]]
      observe_in_doubt(*last_, message, time, now.wall);
    else
      last_->clock.newest = std::max(last_->clock.newest, time);
    return last_->clock.reached() - rules_.lateness;
  }
  void set_flow(Origin origin, Flow flow, Now now);
  // Tuples may be waiting that the bolt has not let in, so the silence up to now proves nothing.
  void restart_silence(Instant now);

  // Whatever is due by this time can be released.
  Time watermark(Now now) const;
  // When silence alone may have moved the watermark towards `due`.
  Instant next_change(Time due, Now now) const;

  // Judges which origins have a backlog, and returns when to do so again at the latest.
  Instant review_pace(Instant now);
  // The slowest source, if it has a backlog and another is further ahead of it than records are kept anyway.
  TaskId straggler() const;

  struct Saved {
    std::vector<std::pair<Origin, OriginClock>> clocks;
    Time newest_ended = before_all_time;
  };
  Saved save() const;
  // May be called with the states of several tasks.
  void restore(const Saved& saved);

 private:
  // A source that cannot tell whether it is caught up stays active, so its backlog has to show in what it gives.
  struct Pace {
    Instant since;
    Time from = before_all_time;
    int64_t records = 0;
    bool has_backlog = true;
  };
  struct Track {
    OriginClock clock;
    Flow flow = Flow::active;
    Instant heard;
    Pace pace{heard};
    // The place of the message that was last counted. It is not saved, as no checkpoint falls within a message.
    std::optional<std::pair<std::string, uint64_t>> witness;
  };

  Track& track_of(Origin origin, Instant now) { return tracks_.try_emplace(origin, Track{.heard = now}).first->second; }
  void observe_in_doubt(Track& track, Place message, Time time, Time present) const;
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
