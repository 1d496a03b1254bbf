// What a source does about failures and deaths: replays, trials and dead letters. Isolation makes the judgements.
#include <fmt/core.h>

#include "runtime/task/source/source.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

// Rivals and the supervisor tell a source through the board, which wakes nobody.
constexpr Duration board_poll = 1ms;

constexpr std::array how_it_went{"failed", "timed out", "crashed", "was rejected", "was put off"};

// How many more attempts may be launched before the next checkpoint; see coordination/strides.hpp.
size_t stride_left(const SourceBoard& board, Serial next) {
  const Serial limit = *board.launch_limit;
  return limit == 0 ? UINT32_MAX : limit - std::min(limit, next);
}

uint64_t fingerprint_of(std::string_view message) { return hash_bytes(message) | 1; }

}  // namespace

void Source::on_failure(Serial serial, Failure failure) {
  const std::optional<MessageNumber> number = window_.abandon(serial);
  if (!number) return;
  verdicts_.lost(serial);
  const Failure::Kind kind = failure.kind;
  if (traced_.contains(*number)) {
    trace_verdict(*number, fmt::format("{} at {}: {}", how_it_went.at(number_of(kind)),
                                       task_.site.layout.task(failure.task).name, failure.error));
  }
  if (kind == Failure::Kind::retry_later) {
    board_.replayed.add(1);
    return replays_itself_ ? give_back(*number) : isolation_.postpone(*number, task_.now() + failure.retry_after);
  }

  (kind == Failure::Kind::timed_out ? board_.timed_out : board_.failed).add(1);
  if (kind == Failure::Kind::rejected) {
    isolation_.record_rejection(*number, std::move(failure));
    return bury(*number);
  }
  const Isolation::Case* earlier = isolation_.case_of(*number);
  const uint32_t attempt = (earlier == nullptr ? 0 : earlier->attempts) + 1;
  report_failure(*number, failure, attempt);
  if (replays_itself_) return give_back(*number);

  isolation_.record(*number, std::move(failure), isolation_.in_solo_trial());
  note_hope();
  if (isolation_.is_condemned(*number)) return bury(*number);
  board_.replayed.add(1);
  isolation_.schedule(*number, task_.now() + isolation_.pause_for(*number));
}

void Source::note_hope() {
  if (!isolation_.is_hopeless())
    board_.hopeless_since.set({});
  else if (*board_.hopeless_since == Instant{})
    board_.hopeless_since.set(task_.now());
}

void Source::report_failure(MessageNumber number, const Failure& failure, uint32_t attempt) {
  const bool timed_out = failure.kind == Failure::Kind::timed_out;
  const std::string& culprit = task_.site.layout.task(failure.task).name;
  board_.last_failure.set(culprit + ": " + failure.error);
  const std::string_view kind = timed_out ? "timeout" : "fail";
  if (!task_.may_report(kind)) return;
  const std::string place = verdicts_.place_of(number);
  task_.report_event(kind,
                     fmt::format("attempt {} at message {} of {}{} {} at {}: {}", attempt, number, task_.plan.name,
                                 place.empty() ? "" : " (" + place + ")", how_it_went.at(number_of(failure.kind)),
                                 culprit, failure.error),
                     message_preview(window_.payload(number), task_.plan.component->shape.streams), culprit);
}

void Source::give_back(MessageNumber number) {
  if (const std::string_view id = id_of(window_.payload(number)); !id.empty()) {
    failed_ids_.emplace_back(id);
    given_back_.insert(number);
  }
  trace_decision(number, "interrupted");
  window_.bury(number);
}

void Source::bury(MessageNumber number) {
  const Isolation::Case& failed = *isolation_.case_of(number);
  const std::string_view message = window_.payload(number);
  add_dead_letter({.bolt = task_.site.layout.task(failed.last.task).name,
                   .error = failed.last.error,
                   .attempts = failed.attempts,
                   .record = message_as_json(message, task_.plan.component->shape.streams),
                   .place = verdicts_.place_of(number),
                   .payload = std::string(without_id(message))});
  trace_decision(number, "dead");
  isolation_.note_death(number);
  board_.hopeless_since.set({});
  window_.bury(number);
}

void Source::on_replay(Suspicion suspicion) {
  if (!tracked_) return;
  suspicion_ = std::move(suspicion);
  isolation_.cancel_trial(suspicion_.crashed_together);
  const auto abandoned = window_.abandon_all();
  board_.abandoned_below.set(window_.next_serial());
  board_.replayed.add(abandoned.size());
  for (const auto& [number, serial] : abandoned) {
    verdicts_.lost(serial);
    trace_verdict(number, "given up, because a worker died");
    replays_itself_ ? give_back(number) : queue(number);
  }
  if (task_.may_report("replay"))
    task_.report_event("replay", abandoned.size() == 1
                                     ? "replaying the one message that was in flight"
                                     : fmt::format("replaying the {} messages that were in flight", abandoned.size()));
}

// For a message that is not known to have failed by itself, though the supervisor may have charged it with crashes.
void Source::queue(MessageNumber number) {
  const Charge* newest = nullptr;
  if (number >= suspicion_.from && number < suspicion_.until) isolation_.suspect(number);
  for (const Charge& charge : suspicion_.charges) {
    if (charge.number != number || charge.fingerprint != fingerprint_of(window_.payload(number))) continue;
    const Isolation::Case* known = isolation_.case_of(number);
    if (known != nullptr && known->last.at >= charge.failure.at) continue;
    isolation_.record(number, charge.failure, true);
    note_hope();
    newest = &charge;
  }
  if (newest != nullptr) report_failure(number, newest->failure, isolation_.case_of(number)->attempts);
  if (isolation_.is_condemned(number)) return bury(number);
  isolation_.schedule(number, task_.now() + (newest == nullptr ? Duration{} : isolation_.pause_for(number)));
  task_.wake_at(task_.now());
}

MessageNumber Source::next_suspected() const {
  MessageNumber next = window_.end() + stride_left(board_, window_.next_serial());
  if (suspicion_.until > window_.end()) next = std::min(next, suspicion_.from);
  for (const Charge& charge : suspicion_.charges)
    if (charge.number >= window_.end()) next = std::min(next, charge.number);
  return next;
}

// A trial proves nothing if another source's tuples share its tasks, so sources take turns, the earliest wish first.
bool Source::gives_way_to_rival() const {
  const Instant own = *board_.wants_trial_since;
  return std::ranges::any_of(rivals_, [&](TaskId rival) {
    const Instant theirs = *task_.site.board[rival].source.wants_trial_since;
    return theirs != Instant{} && (own == Instant{} || std::pair(theirs, rival) < std::pair(own, task_.plan.id));
  });
}

// Returns whether fresh messages may follow.
bool Source::launch_retries() {
  const Instant now = task_.now();
  if (isolation_.in_trial()) {
    if (window_.flying() > 0) return false;
    isolation_.end_trial(now);
    board_.wants_trial_since.set({});
  }
  board_.solo_fingerprint.set(0);
  board_.solo_root.set(RootId::untracked);

  const bool trial_is_due = isolation_.next_trial() <= now;
  const bool awaits_checkpoint = stride_left(board_, window_.next_serial()) == 0;
  board_.awaits_quiet.set(trial_is_due || awaits_checkpoint);
  if (!trial_is_due) board_.wants_trial_since.set({});
  if (trial_is_due && window_.flying() > 0) return false;
  if (trial_is_due && *board_.wants_trial_since == Instant{}) board_.wants_trial_since.set(now);
  const auto has_traffic = [&](TaskId rival) { return *task_.site.board[rival].source.flying > 0; };
  if (awaits_checkpoint || gives_way_to_rival() || (trial_is_due && std::ranges::any_of(rivals_, has_traffic))) {
    task_.wake_at(now + board_poll);
    return false;
  }
  if (trial_is_due) {
    // With no credit, attempts that time out would pile up at a task that is stuck.
    if (!router_.blocked()) launch_trial();
    return false;
  }

  while (isolation_.next_replay() <= now) {
    if (router_.blocked() || window_.flying() >= max_pending_) return false;
    launch(isolation_.take_replay());
    if (stride_left(board_, window_.next_serial()) > 0) continue;
    task_.wake_at(now);
    return false;
  }
  task_.wake_at(std::min(isolation_.next_replay(), isolation_.next_trial()));
  return true;
}

void Source::launch_trial() {
  const std::vector<MessageNumber> members = isolation_.begin_trial(
      task_.now(), std::clamp<size_t>(stride_left(board_, window_.next_serial()), 1, max_pending_));
  // The end of the input can condemn a message for its last failure, unless that task has recovered since.
  const Failure& last = isolation_.case_of(members[0])->last;
  if (members.size() == 1 && isolation_.is_condemned(members[0]) &&
      task_.site.board[last.task].successes.last_other_than(RootId::untracked) <= last.at) {
    bury(members[0]);
    return task_.wake_at(task_.now());
  }
  board_.abandoned_below.set(window_.next_serial());
  board_.flying.set(members.size());
  board_.flying_from.set(std::ranges::min(members));
  board_.flying_until.set(std::ranges::max(members) + 1);
  if (members.size() == 1) {
    board_.solo_root.set(root(window_.next_serial()));
    board_.solo_fingerprint.set(fingerprint_of(window_.payload(members[0])));
  }
  for (const MessageNumber number : members) launch(number);
}

}  // namespace stormlite
