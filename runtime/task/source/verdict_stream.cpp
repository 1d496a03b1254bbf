#include "runtime/task/source/verdict_stream.hpp"

#include <charconv>

#include "runtime/sdk/committing_bolt.hpp"

namespace stormlite {

using Kind = Verdict::Kind;

VerdictStream::VerdictStream(Task& task, Window& window)
    : task_(task), window_(window), tracked_(task.settings().ackers > 0) {
  for (const TaskId reached : task.plan.reach)
    if (task.site.layout.task(reached).is_source()) listeners_.push_back(reached);
}

void VerdictStream::add(Note note) {
  if (note.kind == Kind::partition) newest_partition_ = note;
  if (note.kind == Kind::place) newest_place_ = note;
  notes_.push_back(std::move(note));
}

void VerdictStream::set_partition(uint32_t partition) {
  if (partition != newest_partition_.partition) add({window_.end(), Kind::partition, partition});
}

void VerdictStream::set_flow(uint32_t partition, Flow flow) {
  const auto [known, is_new] = flows_.try_emplace(partition, flow);
  if (std::exchange(known->second, flow) != flow || is_new)
    add({window_.end(), Kind::flow, partition, number_of(flow)});
}

void VerdictStream::set_idle_partitions_active() {
  for (const auto& [partition, flow] : flows_)
    if (flow == Flow::idle) set_flow(partition, Flow::active);
}

void VerdictStream::set_place(std::string_view prefix, uint64_t position) {
  if (position != newest_place_.value + (window_.end() - newest_place_.from) || prefix != newest_place_.prefix)
    add({window_.end(), Kind::place, 0, position, std::string(prefix)});
}

void VerdictStream::insert_from(std::string_view place, const std::function<void()>& add_message) {
  const std::string prefix = newest_place_.prefix;
  const uint64_t position = newest_place_.value + (window_.end() - newest_place_.from);
  const size_t digits = place.find_last_not_of("0123456789") + 1;
  uint64_t own_position = 0;
  std::from_chars(place.begin() + digits, place.end(), own_position);
  set_place(place.substr(0, digits), own_position);
  add_message();
  set_place(prefix, position);
}

std::string VerdictStream::place_of(MessageNumber number) const {
  auto later = std::ranges::upper_bound(notes_, number, {}, &Note::from);
  while (later != notes_.begin() && std::prev(later)->kind != Kind::place) --later;
  const Note& note = later == notes_.begin() ? released_place_ : *std::prev(later);
  return Place{note.prefix, note.value + (number - note.from)}.text();
}

void VerdictStream::put(const Verdict& verdict) {
  // Without ackers, tuples are applied on arrival, and nothing could keep a verdict in order with them.
  if (!listeners_.empty() && (tracked_ || verdict.kind >= Kind::marker)) verdicts_.put(verdict);
}

void VerdictStream::pass_on(const Note& note) {
  if (note.kind == Kind::partition) released_partition_ = note;
  if (note.kind != Kind::place) return put({note.kind, note.partition, {}, note.value});
  released_place_ = note;
  if (listeners_.empty() || !tracked_) return;
  put({Kind::place, static_cast<uint32_t>(note.prefix.size()), {note.value, 0}, note.from});
  verdicts_.append(note.prefix);
}

void VerdictStream::lost(Serial serial) {
  if (losers_.end() != serial) {
    if (losers_.count > 0) put({Kind::lost, 0, losers_});
    losers_ = {serial, 0};
  }
  ++losers_.count;
}

void VerdictStream::release() {
  for (;; notes_.pop_front()) {
    window_.release(notes_.empty() ? window_.end() : notes_.front().from,
                    [&](SerialRun attempts, MessageNumber number) { put({Kind::won, 0, attempts, number}); });
    if (notes_.empty() || notes_.front().from > window_.first()) break;
    pass_on(notes_.front());
    if (verdicts_.size() > max_frame_bytes / 4) flush();
  }
  if (const Serial floor = window_.lowest_possible_winner(); floor > floor_) put({Kind::floor, 0, {floor_ = floor, 0}});
}

void VerdictStream::mark(const command::Mark& mark) {
  put({mark.last ? Kind::last_marker : Kind::marker, 0, {}, number_of(mark.checkpoint)});
}

void VerdictStream::end(Ending ending) { put({Kind::end, 0, {}, number_of(ending)}); }

void VerdictStream::flush() {
  if (losers_.count > 0) put({Kind::lost, 0, std::exchange(losers_, {})});
  if (verdicts_.empty()) return;
  for (const TaskId listener : listeners_) {
    Buffer frame = new_frame();
    frame.append(verdicts_.view());
    task_.send(FrameKind::verdicts, listener, std::move(frame));
  }
  verdicts_.clear();
}

std::vector<VerdictStream::Note> VerdictStream::save() const {
  std::vector<Note> notes{released_partition_, released_place_};
  notes[1].value += window_.first() - notes[1].from;
  notes[0].from = notes[1].from = window_.first();
  std::ranges::copy_if(notes_, std::back_inserter(notes), [](const Note& note) { return note.kind != Kind::flow; });
  return notes;
}

void VerdictStream::restore(const std::vector<Note>& notes, MessageNumber first) {
  for (Note note : notes) {
    note.from = note.from - first + window_.end();
    add(std::move(note));
  }
}

}  // namespace stormlite
