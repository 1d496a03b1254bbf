#include "runtime/task/committing/stager.hpp"

namespace stormlite {
namespace {

// Past this, the bolt's sources take in nothing new until their oldest messages are decided.
constexpr size_t staging_budget = size_t{32} << 20;

}  // namespace

Stager::Stager(Task& task, Applier& applier) : task_(task), applier_(applier), acks_(task) {
  for (const TaskId source : task.plan.sources) feeds_[source].next.origin.source = source;
}

Stager::Feed& Stager::feed_of(TaskId source) {
  const auto found = feeds_.find(source);
  if (found == feeds_.end()) throw_malformed("a frame names a source that cannot reach this task");
  found->second.serial_bound = task_.site.serial_bound(source);
  return found->second;
}

void Stager::receive_verdicts(TaskId source, Frame frame) {
  Feed& feed = feed_of(source);
  for (Reader verdicts(frame.body()); !verdicts.done();) {
    const auto verdict = verdicts.get<Verdict>();
    if (verdict.kind <= Verdict::Kind::floor) require_below(feed.serial_bound, verdict.attempts);
    if (verdict.kind == Verdict::Kind::place) verdicts.take(verdict.partition);
    if (verdict.kind == Verdict::Kind::lost) staging_.drop(feed.shelf, verdict.attempts);
    if (verdict.kind == Verdict::Kind::marker || verdict.kind == Verdict::Kind::last_marker) ++feed.markers_ahead;
  }
  if (feed.frames.empty()) feed.unread = Reader(frame.body());
  feed.frames.push_back(std::move(frame));
}

void Stager::stage(const Inbox::Arrival& arrival) {
  acks_.begin_step();
  const Staging::FrameId frame =
      staging_.add_frame({arrival.frame.owner, arrival.header.size, arrival.header.input, arrival.header.from});
  const bool checks = task_.plan.component->shape.checks_input;
  Feed* feed = nullptr;
  for (bundles_.start(arrival.frame.body()); !bundles_.done();) {
    const std::string_view tuples = bundles_.next();
    if (bundles_.anchor().root == RootId::untracked) {
      untracked_.push_back({tuples.begin(), frame});
      ++staging_.frame(frame).entries;
    } else if (!checks || passes_check(arrival, tuples)) {
      bundles_.for_each_anchor([&](Anchor anchor) {
        const auto [root, edge] = anchor;
        if (feed == nullptr || feed->next.origin.source != source_of(root)) feed = &feed_of(source_of(root));
        require_below(feed->serial_bound, {serial_of(root), 1});
        staging_.add(feed->shelf, serial_of(root), tuples.begin(), frame);
        task_.tracer.note(root, report::TraceStep::Kind::receive, edge);
        acks_.ack(root, edge);
      });
    }
  }
  staging_.release(frame);
  task_.board.crowded.set(staging_.bytes() > staging_budget);
}

bool Stager::passes_check(const Inbox::Arrival& arrival, std::string_view tuples) {
  CommittingBolt& bolt = applier_.bolt();
  try {
    for (Reader reader(tuples); !reader.done();)
      bolt.check({take_tuple(reader), arrival.header.input, arrival.header.from});
    return true;
  } catch (...) {
    acks_.fail(bundles_.roots(), failure_from_exception());
    return false;
  }
}

bool Stager::apply_decided() {
  bool all = true;
  for (const Applier::Provenance nowhere; !untracked_.empty() && may_apply(); untracked_.pop_front())
    apply_untracked(untracked_.front(), nowhere);
  for (auto& [source, feed] : feeds_) all &= follow(feed);
  applier_.bolt();
  task_.board.crowded.set(staging_.bytes() > staging_budget);
  return all && untracked_.empty();
}

bool Stager::follow(Feed& feed) {
  while (!feed.marker) {
    const Serial end = feed.winners.end();
    for (Serial serial = feed.winners.first;; ++serial) {
      serial = feed.shelf.next(serial, end);
      feed.next.number += serial - feed.winners.first;
      feed.winners = {serial, end - serial};
      if (serial == end) break;
      // A checkpoint must not wait for room: the room may be waiting for the checkpoint.
      if (feed.markers_ahead > 0 ? task_.should_yield() : !may_apply()) return false;
      feed.next.place = {feed.place_prefix, feed.next.number + feed.place_offset};
      staging_.take(feed.shelf, serial, message_);
      for (; !message_.empty(); message_.pop_back()) apply_bundle(message_.back(), feed.next);
    }
    while (!feed.frames.empty() && feed.unread.done()) {
      feed.frames.pop_front();
      if (!feed.frames.empty()) feed.unread = Reader(feed.frames.front().body());
    }
    if (feed.frames.empty()) break;
    take_verdict(feed);
  }
  return true;
}

void Stager::apply_bundle(const Staging::Entry& entry, const Applier::Provenance& provenance) {
  Staging::Frame& frame = staging_.frame(entry.frame);
  if (!is_shared(entry.bundle) || frame.applied_once.insert(entry.bundle).second) {
    Input input{.stream = frame.input, .sender = frame.sender};
    for (Reader tuples(tuples_at(entry.bundle)); !tuples.done();) {
      input.values = take_tuple(tuples);
      applier_.apply(input, provenance);
      // A message is applied in one go, however large, so say that this is progress.
      if (task_.should_yield()) [[unlikely]]
        applier_.context().extend_timeout();
    }
  }
  staging_.release(entry.frame);
}

// With no message to fail, a tuple that does not pass its check is a dead letter by itself.
void Stager::apply_untracked(const Staging::Entry& entry, const Applier::Provenance& provenance) {
  if (!task_.plan.component->shape.checks_input) return apply_bundle(entry, provenance);
  const Staging::Frame& frame = staging_.frame(entry.frame);
  for (Reader tuples(tuples_at(entry.bundle)); !tuples.done();) {
    const Input input{take_tuple(tuples), frame.input, frame.sender};
    try {
      applier_.bolt().check(input);
    } catch (...) {
      applier_.output().dead_letter(input.stream, input.values, failure_from_exception().error);
      continue;
    }
    applier_.apply(input, provenance);
  }
  staging_.release(entry.frame);
}

void Stager::take_verdict(Feed& feed) {
  const auto verdict = feed.unread.get<Verdict>();
  switch (verdict.kind) {
    case Verdict::Kind::won:
      feed.winners = verdict.attempts;
      feed.next.number = verdict.number;
      return;
    case Verdict::Kind::lost: return;
    case Verdict::Kind::floor: return staging_.drop_below(feed.shelf, verdict.attempts.first);
    case Verdict::Kind::partition: feed.next.origin.partition = verdict.partition; return;
    case Verdict::Kind::flow: return set_flow(feed, verdict.partition, static_cast<Flow>(verdict.number));
    case Verdict::Kind::place:
      feed.place_prefix = feed.unread.take(verdict.partition);
      feed.place_offset = verdict.attempts.first - verdict.number;
      return;
    case Verdict::Kind::marker:
    case Verdict::Kind::last_marker:
      --feed.markers_ahead;
      feed.marker = {CheckpointId{verdict.number}, verdict.kind == Verdict::Kind::last_marker};
      return;
    case Verdict::Kind::end:
      feed.ending = static_cast<Ending>(verdict.number);
      if (task_.settings().ackers > 0) end_partitions(feed);
      return;
  }
  throw_malformed("a verdict is of an unknown kind");
}

void Stager::set_flow(Feed& feed, uint32_t partition, Flow flow) {
  feed.flows[partition] = flow;
  if (flow == Flow::active) applier_.source().verdicts().set_flow(0, Flow::active);
  applier_.bolt().on_flow({feed.next.origin.source, partition}, flow, applier_.output());
}

void Stager::end_partitions(Feed& feed) {
  if (feed.ending != Ending::finished) return;
  feed.flows.try_emplace(feed.next.origin.partition, Flow::active);
  for (const auto& [partition, flow] : feed.flows)
    if (flow != Flow::ended) set_flow(feed, partition, Flow::ended);
}

void Stager::report_ends() {
  for (auto& [source, feed] : feeds_) end_partitions(feed);
}

std::optional<command::Mark> Stager::aligned_marker() const {
  const bool aligned = std::ranges::all_of(feeds_, [](const auto& entry) { return entry.second.marker.has_value(); });
  return aligned ? feeds_.begin()->second.marker : std::nullopt;
}

void Stager::resume() {
  for (auto& [source, feed] : feeds_) feed.marker.reset();
}

std::optional<Ending> Stager::ending() const {
  Ending ending = Ending::finished;
  for (const auto& [source, feed] : feeds_) {
    if (!feed.ending) return std::nullopt;
    ending = std::max(ending, *feed.ending);
  }
  return untracked_.empty() ? std::optional(ending) : std::nullopt;
}

bool Stager::all_quiet() const {
  for (const auto& [source, feed] : feeds_)
    for (const auto& [partition, flow] : feed.flows)
      if (flow == Flow::active) return false;
  return true;
}

}  // namespace stormlite
