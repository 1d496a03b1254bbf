// A source when all goes well. source_failures.cpp has the rest.
#include "runtime/task/source/source.hpp"

#include <fmt/core.h>

#include "runtime/task/protocol/outrunning.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;
using Step = report::TraceStep::Kind;

// How many messages a source may run ahead of its oldest undecided one.
constexpr size_t longest_span = size_t{1} << 18;
// The most messages that an outage draws in as probes.
constexpr size_t most_probes = 65536;
constexpr size_t undecided_worth_draining = 4096;
constexpr Duration longest_drain = 25ms;

// Enough for each task to get large batches.
size_t default_max_pending(const TaskPlan& source) { return 4096 * std::clamp<size_t>(source.reach.size(), 8, 32); }

}  // namespace

Source::Source(Task& task, const Inheritance& inheritance, const command::Begin& begin)
    : task_(task),
      board_(task.board.source),
      tracked_(task.settings().ackers > 0 && !task.plan.reach.empty()),
      replays_itself_(task.plan.has_role(Role::replaying_spout)),
      max_pending_(task.settings().max_pending.value_or(default_max_pending(task.plan))),
      router_(task),
      window_(inheritance.sources.empty() ? 0 : inheritance.sources.front().first),
      verdicts_(task, window_),
      isolation_(task.settings().max_attempts) {
  for (const TaskId reached : task.plan.reach)
    for (const TaskId rival : task.site.layout.task(reached).sources)
      if (rival != task.plan.id && std::ranges::count(rivals_, rival) == 0) rivals_.push_back(rival);
  if (const auto found = begin.suspicions.find(task.plan.id); found != begin.suspicions.end())
    suspicion_ = found->second;
  isolation_.cancel_trial(suspicion_.crashed_together);

  if (const MessageNumber reached = *board_.next_number; reached > window_.first()) {
    board_.replayed.add(reached - window_.first());
    task.report_event("replay", fmt::format("replaying {} messages from the checkpoint", reached - window_.first()));
  }
  for (Cell<uint64_t>* tally : {&board_.emitted, &board_.acked, &board_.dead}) tally->set(0);
  for (const SavedSource& saved : inheritance.sources) restore(saved);
  saved_first_ = window_.first();
  saved_end_ = counted_until_ = window_.end();
  publish();
}

void Source::restore(const SavedSource& saved) {
  board_.emitted.add(saved.emitted);
  board_.acked.add(saved.acked);
  if (saved.acked > 0) isolation_.note_acks_before_resume();
  board_.dead.add(saved.dead);
  verdicts_.restore(saved.notes, saved.first);
  const MessageNumber first = window_.end();
  for (Reader messages(saved.messages); !messages.done();) {
    const auto standing = unpack<SavedSource::Standing>(messages);
    const bool dead = standing == SavedSource::Standing::dead;
    if (standing == SavedSource::Standing::retried) isolation_.note_retried(window_.end());
    const std::string_view message = Value::decode(messages).bytes();
    if (!dead && !fits(message, task_.plan.component->shape.streams))
      throw Fatal("its checkpoint holds tuples with other fields than it now declares; restore them, or use --fresh");
    has_ids_ |= !id_of(message).empty();
    copy_bytes(window_.add(message.size()), message);
    dead ? window_.bury(window_.end() - 1) : queue(window_.end() - 1);
  }
  const auto is_beside_its_messages = [&](const VerdictStream::Note& note) {
    return note.from - saved.first <= window_.end() - first;
  };
  if (saved.first >> serial_bits != 0 || !std::ranges::all_of(saved.notes, is_beside_its_messages))
    throw_malformed("a checkpoint numbers messages that it does not hold");
}

bool Source::receive(const FrameHeader& header, Frame& frame) {
  if (header.kind == FrameKind::credit)
    router_.on_credit(header, frame.body());
  else if (header.kind == FrameKind::complete || header.kind == FrameKind::fail)
    answers_.push_back(std::move(frame));
  else
    return false;
  return true;
}

void Source::obey(const Command& command) {
  if (const auto* watch = std::get_if<command::Watch>(&command)) {
    sampler_.watch(*watch);
    router_.tap().watch(*watch);
  }
  if (const auto* replay = std::get_if<command::Replay>(&command);
      replay != nullptr && replay->source == task_.plan.id) {
    // Two deaths can be reported at once, and the later order must not erase the suspects of the earlier.
    if (!replay_order_ || replay->suspicion.from < replay->suspicion.until) replay_order_ = replay->suspicion;
  }
  if (const auto* feed = std::get_if<command::Feed>(&command); feed != nullptr && feed->task == task_.plan.id)
    std::ranges::copy_if(feed->retries, std::back_inserter(fed_),
                         [](const Retry& retry) { return retry.letter.kind == DeadLetter::Kind::message; });
}

void Source::begin_step() {
  admit_until_ = launch_until_ = fast_until_ = 0;
  if (task_.mode() == Mode::starting || frozen_ || ended()) {
    drain_until_.reset();
    return answers_.clear();
  }
  sampler_.begin_step(task_.now());
  router_.tap().begin_step();
  hear_answers();
  if (replay_order_) on_replay(*std::exchange(replay_order_, std::nullopt));
  for (const Retry& retry : std::exchange(fed_, {})) {
    if (!fits(retry.letter.payload, task_.plan.component->shape.streams)) continue;
    isolation_.note_retried(window_.end());
    verdicts_.insert_from(retry.letter.place, [&] { emit_message(retry.letter.payload); });
    retried_.push_back(retry.id);
  }
  const bool may_launch = launch_retries();
  release();
  find_room(may_launch);
}

void Source::hear_answers() {
  for (const TaskId rival : rivals_) isolation_.note_outages_over(*task_.site.board[rival].source.outages_over);
  for (const Frame& frame : answers_) {
    Reader body(frame.body());
    if (frame.header().kind == FrameKind::fail) {
      const Serial serial = serial_of(body.get<RootId>());
      on_failure(serial, unpacked<Failure>(body.rest()));
    } else {
      while (!body.done()) complete(body.get<SerialRun>());
    }
  }
  answers_.clear();
}

void Source::complete(SerialRun attempts) {
  window_.complete(attempts, [&](MessageNumber first, uint64_t count, Instant launched) {
    board_.acked.add(count);
    if (task_.plan.is_spout()) task_.board.latency.add(task_.now() - launched, count);
    for (auto traced = traced_.lower_bound(first); traced != traced_.end() && traced->first < first + count;) {
      const MessageNumber number = (traced++)->first;
      trace_verdict(number, "complete");
      trace_decision(number, "succeeded");
    }
    if (isolation_.note_success(first, count)) board_.hopeless_since.set({});
  });
}

void Source::release() {
  for (MessageNumber number = window_.first(); has_ids_ && number < window_.end(); ++number) {
    const Window::State state = window_.state(number);
    if (state < Window::State::succeeded) break;
    const std::string_view id = id_of(window_.payload(number));
    if (given_back_.erase(number) == 0 && !id.empty())
      decided_ids_.push_back({std::string(id), state == Window::State::succeeded || replays_itself_});
  }
  verdicts_.release();
}

void Source::find_room(bool may_launch) {
  const auto spare = [](size_t limit, size_t used) { return limit - std::min(limit, used); };
  size_t room = SIZE_MAX;
  const auto limit_to = [&](size_t most, Holdup cause) {
    if (most < room) limit_ = cause;
    room = std::min(room, most);
  };
  const auto is_crowded = [&](TaskId listener) { return *task_.site.board[listener].crowded; };
  const size_t probes = std::min(isolation_.probes(), spare(most_probes, window_.undecided()));

  if (drain_until_) {
    limit_to(0, Holdup::max_pending);
    if (*drain_until_ <= task_.now() || window_.undecided() <= undecided_worth_draining) drain_until_.reset();
    task_.wake_at(drain_until_.value_or(task_.now()));
  }
  if (!may_launch) limit_to(0, router_.blocked() ? Holdup::receiver : Holdup::isolation);
  if (isolation_.in_outage()) limit_to(probes, Holdup::outage);
  limit_to(spare(max_pending_, window_.flying() + isolation_.queued_replays()), Holdup::max_pending);
  limit_to(spare(std::max(longest_span, 2 * max_pending_), window_.end() - window_.first()), Holdup::stuck_message);
  if (std::ranges::any_of(verdicts_.listeners(), is_crowded)) {
    limit_to(probes, Holdup::staging);
    task_.wake_at(task_.now() + 2ms);
  }
  if (task_.plan.is_spout() && bolt_outrun_by(task_.plan.id, task_.site.layout, task_.site.board) != nullptr) {
    limit_to(probes, Holdup::ahead);
    // Waiting is not silence: no window may close on it.
    verdicts_.set_idle_partitions_active();
    task_.wake_at(task_.now() + 2ms);
  }
  admit_until_ = window_.end() + room;
  launch_until_ = may_launch ? next_suspected() : 0;
  fast_until_ = sampler_.wants_more() ? 0 : launch_until_;
}

Holdup Source::holdup() const {
  if (has_room()) return Holdup::none;
  if (window_.end() >= admit_until_) return limit_;
  return router_.blocked() ? Holdup::receiver : Holdup::stuck_message;
}

void Source::emit_message(std::string_view message, std::vector<TaskId>* receivers) {
  const MessageNumber number = window_.end();
  has_ids_ = has_ids_ || !id_of(message).empty();
  copy_bytes(window_.add(message.size()), message);
  admit_slowly(number, receivers);
}

void Source::admit_slowly(MessageNumber number, std::vector<TaskId>* receivers) {
  if (sampler_.wants_more() && tracked_) {
    if (std::vector<ViewerId> viewers = sampler_.offer(window_.payload(number)); !viewers.empty()) {
      traced_[number] = RootId::untracked;
      task_.tracer.note(
          {.kind = Step::picked, .number = number, .text = verdicts_.place_of(number), .viewers = std::move(viewers)});
    }
    if (!sampler_.wants_more()) fast_until_ = launch_until_;
  }
  // A replaying spout is told where each tuple went, and is never isolated, so its messages do not wait.
  const bool at_once = number < launch_until_ || (replays_itself_ && !frozen_ && !ended());
  at_once ? launch(number, receivers) : queue(number);
}

void Source::launch(MessageNumber number, std::vector<TaskId>* receivers) {
  const Serial serial = window_.launch(number, task_.now());
  const RootId roots[] = {root(serial)};
  const auto traced = traced_.find(number);
  if (traced != traced_.end()) {
    task_.tracer.follow(traced->second = roots[0]);
    task_.tracer.note({.root = roots[0],
                       .kind = Step::launch,
                       .number = number,
                       .text = message_preview(window_.payload(number), task_.plan.component->shape.streams)});
  }
  Edges edges = Edges::none;
  for_each_emission(window_.payload(number), [&](Emission emission) {
    emission.receivers = receivers;
    edges ^= router_.send(emission, roots)[0];
  });
  if (traced != traced_.end()) {
    router_.flush();
    task_.tracer.note(roots[0], Step::send, edges);
  }
  open(serial, edges);
}

void Source::trace_verdict(MessageNumber number, std::string_view verdict) {
  if (const auto traced = traced_.find(number); traced != traced_.end())
    task_.tracer.note({.root = traced->second, .kind = Step::verdict, .text = std::string(verdict)});
}

void Source::trace_decision(MessageNumber number, std::string_view outcome) {
  if (traced_.erase(number) > 0)
    task_.tracer.note({.kind = Step::decided, .number = number, .text = std::string(outcome)});
  board_.has_traced_message.set(!traced_.empty());
}

void Source::end_step() {
  if (!tracked_ && window_.flying() > 0) {
    complete({untracked_from_, window_.next_serial() - untracked_from_});
    untracked_from_ = window_.next_serial();
    task_.wake_at(task_.now());
  }
  if (!frozen_ && !ended()) release();
  publish();
  router_.flush();
  opens_.flush();
  verdicts_.flush();
}

void Source::publish() {
  const uint64_t fresh = window_.end() - std::exchange(counted_until_, window_.end());
  isolation_.use_probes(fresh);
  board_.emitted.add(fresh);
  board_.outages_over.set(isolation_.outages_over());
  board_.pending.set(window_.undecided());
  board_.first_undecided.set(window_.first());
  board_.next_number.set(window_.end());
  board_.next_serial.set(window_.next_serial());
  board_.flying.set(window_.flying());
  if (isolation_.in_trial()) return;
  board_.flying_from.set(window_.first());
  board_.flying_until.set(window_.end());
}

void Source::end_when_drained(Ending ending) {
  if (ended() || frozen_ || !fed_.empty()) return;
  const bool stopping = task_.mode() == Mode::draining || ending == Ending::stopped;
  if (window_.undecided() > 0) {
    if (!stopping || window_.flying() > 0 || isolation_.queued_replays() > 0) return;
    ending = Ending::stopped;
  }
  release();
  board_.wants_trial_since.set({});
  verdicts_.end(ending);
  router_.end(ending);
}

void Source::add_dead_letter(DeadLetter letter) {
  constexpr size_t longest_shown = 400;
  letter.component = task_.plan.component->name;
  letter.task_index = task_.plan.index;
  letter.error = task_.site.layout.topology().redact(std::move(letter.error));
  letter.place = task_.site.layout.topology().redact(std::move(letter.place));
  if (task_.may_report("dead_letter"))
    task_.report_event("dead_letter", letter.place + (letter.place.empty() ? "" : ": ") + letter.error,
                       letter.record.substr(0, longest_shown), letter.bolt);
  if (letter.kind == DeadLetter::Kind::unreadable) board_.emitted.add(1);
  if (letter.kind != DeadLetter::Kind::tuple) board_.dead.add(1);
  letters_.push_back(std::move(letter));
}

void Source::drain_for_mark() {
  if (window_.undecided() > undecided_worth_draining) drain_until_ = task_.site.environment.now() + longest_drain;
}

SavedSource Source::mark(const command::Mark& mark, Snapshot& snapshot) {
  if (!frozen_ && !ended()) release();
  publish();
  verdicts_.mark(mark);
  frozen_ |= mark.last;
  if (frozen_) admit_until_ = launch_until_ = fast_until_ = 0;
  saved_first_ = window_.first();
  saved_end_ = window_.end();
  snapshot.dead_letters = std::exchange(letters_, {});
  snapshot.retried = std::exchange(retried_, {});

  SavedSource saved{window_.first(), *board_.emitted, *board_.acked, *board_.dead};
  TupleBuilder messages;
  for (MessageNumber number = window_.first(); number < window_.end(); ++number) {
    // One that has succeeded out of turn has not been applied, so after a restart it is as good as new.
    const Window::State state = window_.state(number);
    saved.acked -= state == Window::State::succeeded ? 1 : 0;
    if (replays_itself_) continue;
    using Standing = SavedSource::Standing;
    const Isolation::Case* failed = isolation_.case_of(number);
    const Standing alive = failed != nullptr && failed->was_dead ? Standing::retried : Standing::undecided;
    if (alive == Standing::retried) snapshot.still_retrying.push_back(hash_bytes(without_id(window_.payload(number))));
    pack(messages, state == Window::State::dead ? Standing::dead : alive);
    messages.add(Value::of_bytes(window_.payload(number)));
  }
  saved.messages = messages.str();
  if (!replays_itself_) saved.notes = verdicts_.save();
  return saved;
}

std::vector<std::string> Source::open_ids() const {
  std::vector<std::string> ids = failed_ids_;
  for (const Outcome& outcome : decided_ids_) ids.push_back(outcome.id);
  for (MessageNumber number = window_.first(); number < window_.end(); ++number)
    if (const std::string_view id = id_of(window_.payload(number)); !id.empty() && !given_back_.contains(number))
      ids.emplace_back(id);
  return ids;
}

}  // namespace stormlite
