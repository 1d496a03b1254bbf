#include "runtime/components/aggregation/event_clock.hpp"

#include <algorithm>

namespace stormlite {
namespace {

// More than any wrong time zone can explain.
constexpr Time one_day = microseconds_in(std::chrono::hours(24));

// A live source's time keeps step with the clock. One with a backlog gains on it, or else is busy.
constexpr Time backlog_speed = 2;
constexpr Duration backlog_record_interval = std::chrono::milliseconds(1);
constexpr Duration shortest_pace_period = std::chrono::seconds(1);

}  // namespace

bool OriginClock::observe_in_doubt(Time time, bool is_news, Time max_jump, Time present) {
  if (!confirmed && (newest == before_all_time || time < newest - max_jump)) {
    if (newest != before_all_time) leaps = {newest};
    newest = time;
    return true;
  }
  confirmed = confirmed || (is_news && time != newest);
  if (time <= newest + max_jump) {
    newest = std::max(newest, time);
    leaps.clear();
    return false;
  }
  if (!is_news || time > present + one_day || std::ranges::binary_search(leaps, time)) return false;
  leaps.insert(std::ranges::upper_bound(leaps, time), time);
  if (leaps.size() < records_to_believe_a_leap) return true;
  do {
    newest = leaps.front();
    leaps.erase(leaps.begin());
  } while (!leaps.empty() && leaps.front() <= newest + max_jump);
  return true;
}

EventClock::EventClock(Rules rules, std::span<const TaskId> sources, Instant now) : rules_(rules), heard_(now) {
  for (const TaskId source : sources) track_of({source, 0}, now);
}

void EventClock::observe_in_doubt(Track& track, Place message, Time time, Time present) const {
  auto& witness = track.witness;
  const bool is_news = !witness || witness->second != message.position || witness->first != message.prefix;
  if (track.clock.observe_in_doubt(time, is_news, rules_.max_jump, present))
    witness.emplace(message.prefix, message.position);
}

void EventClock::set_flow(Origin origin, Flow flow, Now now) {
  Track& track = track_of(origin, now.instant);
  if (std::exchange(track.flow, flow) == Flow::idle) track.pace = {now.instant, track.clock.newest};
  if (flow != Flow::ended) return;
  newest_ended_ = std::max(newest_ended_, newest_plausible(track.clock, now));
  tracks_.erase(origin);
  last_ = nullptr;
}

void EventClock::restart_silence(Instant now) {
  heard_ = now;
  for (auto& [origin, track] : tracks_) track.heard = track.pace.since = now;
}

// Once an origin is silent, no more records will come to settle a doubt, so only the wall clock can.
Time EventClock::newest_plausible(const OriginClock& clock, Now now) const {
  const Time limit = now.wall + rules_.max_jump;
  Time newest = clock.newest <= limit ? clock.newest : clock.reached();
  for (const Time leap : clock.leaps)
    if (leap <= limit) newest = std::max(newest, leap);
  return newest;
}

Time EventClock::newest_of_all(Now now) const {
  Time newest = newest_ended_;
  for (const auto& [origin, track] : tracks_) newest = std::max(newest, newest_plausible(track.clock, now));
  return newest;
}

Time EventClock::watermark(Now now) const {
  Time slowest = after_all_time;
  for (const auto& [origin, track] : tracks_)
    if (now.instant < quiet_from(track)) slowest = std::min(slowest, track.clock.reached());
  if (slowest != after_all_time) return slowest - rules_.lateness;

  const Duration silence = now.instant - heard_;
  if (silence < rules_.idle) return before_all_time;
  // Event time runs on with the wall clock, but no further than the records so far need: more may come, of any age.
  const Time newest = newest_of_all(now);
  const Time running = std::max(newest + microseconds_in(silence), now.wall - one_day);
  return std::min(running - rules_.lateness, newest + rules_.reach);
}

Instant EventClock::next_change(Time due, Now now) const {
  Instant next = never;
  bool any_active = false;
  for (const auto& [origin, track] : tracks_) {
    if (quiet_from(track) > now.instant) next = std::min(next, quiet_from(track));
    any_active |= track.flow == Flow::active;
  }
  if (next != never || any_active) return next;
  if (now.instant < heard_ + rules_.idle) return heard_ + rules_.idle;
  const Time newest = newest_of_all(now);
  if (due > newest + rules_.reach) return never;
  const Time wanted = due + rules_.lateness;
  return std::min(heard_ + std::chrono::microseconds(wanted - newest),
                  now.instant + std::chrono::microseconds(std::clamp(wanted + one_day - now.wall, Time{0}, one_day)));
}

Instant EventClock::review_pace(Instant now) {
  const Duration period = std::max(rules_.idle, shortest_pace_period);
  Instant next = never;
  for (auto& [origin, track] : tracks_) {
    Pace& pace = track.pace;
    const bool has_backlog = track.clock.newest >= pace.from + backlog_speed * microseconds_in(period) ||
                             pace.records >= period / backlog_record_interval;
    if (has_backlog || now >= pace.since + period) pace = {now, track.clock.newest, 0, has_backlog};
    if (pace.has_backlog) next = std::min(next, pace.since + period);
  }
  return next;
}

TaskId EventClock::straggler() const {
  Time slowest = after_all_time;
  TaskId source{};
  for (const auto& [origin, track] : tracks_)
    if (track.flow == Flow::active && track.clock.reached() < slowest)
      std::tie(slowest, source) = std::pair(track.clock.reached(), origin.source);
  bool is_outrun = false;
  bool has_backlog = false;
  for (const auto& [origin, track] : tracks_) {
    has_backlog |= origin.source == source && track.flow == Flow::active && track.pace.has_backlog;
    if (track.clock.reached() <= slowest + rules_.reach + rules_.lateness) continue;
    // A source that reads its files one after another has to get to the last before any waiting would help.
    if (origin.source == source && slowest == before_all_time) return {};
    is_outrun |= origin.source != source;
  }
  return is_outrun && has_backlog ? source : TaskId{};
}

EventClock::Saved EventClock::save() const {
  Saved saved{.newest_ended = newest_ended_};
  for (const auto& [origin, track] : tracks_) saved.clocks.emplace_back(origin, track.clock);
  return saved;
}

void EventClock::restore(const Saved& saved) {
  newest_ended_ = std::max(newest_ended_, saved.newest_ended);
  for (const auto& [origin, clock] : saved.clocks) {
    // It counts as idle until its source speaks of it again, which a partition that has moved away never will.
    OriginClock& ours = tracks_.try_emplace(origin, Track{.flow = Flow::idle, .heard = heard_}).first->second.clock;
    if (std::pair(clock.confirmed, clock.newest) > std::pair(ours.confirmed, ours.newest)) ours = clock;
  }
}

}  // namespace stormlite
