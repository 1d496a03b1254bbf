#include "runtime/task/bolt/held_tuples.hpp"

#include <fmt/core.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// The turn may have begun a pulse ago, and a timeout must never come early.
Instant new_deadline(const Task& task) {
  const Duration timeout = task.settings().message_timeout;
  return task.now() + timeout + timeout / 30;
}

}  // namespace

HeldTuples::HeldTuples(Task& task, Acks& acks)
    : task_(task), acks_(acks), edge_ids_(task.site.environment.edge_ids(task.plan.id)) {}

Held HeldTuples::hold(std::span<const RootId> roots, const Input& input, const Inbox::Arrival& arrival) {
  const Instant deadline = new_deadline(task_);
  const Tuple& tuple = tuples_.push_back(
      {Roots(roots.begin(), roots.end()), edge_ids_.next(), arrival.at, deadline, input, arrival.frame.owner});
  for (const RootId root : roots) {
    task_.tracer.note(root, report::TraceStep::Kind::hold, tuple.edge);
    if (root != RootId::untracked) acks_.add(root, tuple.edge);
  }
  next_check_ = std::min(next_check_, deadline);
  ++open_;
  untracked_ += roots[0] == RootId::untracked ? 1 : 0;
  return Held{tuples_.end() - 1};
}

HeldTuples::Tuple* HeldTuples::find(Held id, std::string_view what_the_bolt_did) {
  if (tuples_.contains(number_of(id)) && tuples_[number_of(id)].edge != Edges::none) return &tuples_[number_of(id)];
  // A bolt cannot know that its tuple has timed out, so a late answer is no mistake.
  if (number_of(id) > newest_timed_out_ && task_.may_report("mistake")) {
    const std::string text =
        fmt::format("{} {} a tuple that it had already acked or failed", task_.plan.component->name, what_the_bolt_did);
    task_.board.last_error.set(text);
    task_.report_event("mistake", text);
  }
  return nullptr;
}

void HeldTuples::close(Tuple& tuple) {
  task_.board.latency.add(task_.now() - tuple.arrived, tuple.input.values.encoded().size());
  tuple.edge = Edges::none;
  tuple.frame.reset();
  --open_;
  untracked_ -= tuple.roots[0] == RootId::untracked ? 1 : 0;
  uint64_t first = tuples_.first();
  while (first < tuples_.end() && tuples_[first].edge == Edges::none) ++first;
  tuples_.drop_below(first);
}

void HeldTuples::ack(Held id) {
  Tuple* tuple = find(id, "acked");
  if (tuple == nullptr) return;
  for (const RootId root : tuple->roots)
    if (root != RootId::untracked) acks_.ack(root, tuple->edge);
  close(*tuple);
}

void HeldTuples::fail(Held id, Failure failure) {
  Tuple* tuple = find(id, "failed");
  if (tuple == nullptr) return;
  acks_.fail({tuple->roots.data(), tuple->roots.size()}, std::move(failure), &tuple->input);
  close(*tuple);
}

void HeldTuples::extend(Held id) {
  if (Tuple* tuple = find(id, "extended the timeout of")) tuple->deadline = new_deadline(task_);
}

bool HeldTuples::add_roots(Held id, Roots& to) {
  const Tuple* tuple = find(id, "anchored to");
  if (tuple == nullptr) return false;
  for (const RootId root : tuple->roots)
    if (root != RootId::untracked) to.push_back(root);
  return true;
}

void HeldTuples::time_out() {
  const Duration timeout = task_.settings().message_timeout;
  if (next_check_ <= task_.now()) {
    next_check_ = never;
    for (uint64_t id = tuples_.first(); id < tuples_.end(); ++id) {
      const Tuple& tuple = tuples_[id];
      if (tuple.edge == Edges::none) continue;
      if (tuple.deadline > task_.now()) {
        next_check_ = std::min(next_check_, std::max(tuple.deadline, task_.now() + timeout / 30));
        continue;
      }
      const auto& fields = task_.plan.component->input_streams[tuple.input.stream].fields;
      fail(Held{id}, {.kind = Failure::Kind::timed_out,
                      .error = fmt::format("it did not ack {} within {}", preview(fields, tuple.input.values),
                                           format_duration(timeout))});
      newest_timed_out_ = std::max(newest_timed_out_, id);
    }
  }
  if (open_ > 0) task_.wake_at(next_check_);
}

}  // namespace stormlite
