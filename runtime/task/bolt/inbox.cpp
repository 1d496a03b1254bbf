#include "runtime/task/bolt/inbox.hpp"

#include "runtime/task/core/router.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

constexpr size_t inbox_budget = size_t{4} << 20;
constexpr size_t narrowest_window = 128;
constexpr size_t widest_window_at_least = size_t{64} << 10;
constexpr size_t widest_window_at_most = size_t{2} << 20;
constexpr Duration short_wait = 20ms;
constexpr Duration long_wait = 100ms;

}  // namespace

Inbox::Inbox(Task& task) : task_(task) {
  const Layout& layout = task.site.layout;
  const std::vector<InputPlan>& inputs = task.plan.component->inputs;
  for (size_t input = 0; input < inputs.size(); ++input)
    for (const TaskId sender : layout.tasks_of(layout.topology().components[inputs[input].from]))
      senders_.emplace(std::pair(sender, input), Sender{first_window_bytes});
  widest_window_ = std::clamp(inbox_budget / senders_.size(), widest_window_at_least, widest_window_at_most);
  task_.board.queued_bytes.set(0);
}

Inbox::Sender& Inbox::sender_of(const FrameHeader& header) {
  const auto found = senders_.find({header.from, header.input});
  if (found == senders_.end()) throw_malformed("tuples came from a task that is no input");
  return found->second;
}

void Inbox::push(const FrameHeader& header, Frame frame) {
  Sender& sender = sender_of(header);
  if (header.kind == FrameKind::tuples) {
    task_.board.queued_bytes.add(header.size);
    queue_.push_back({std::move(frame), header, task_.site.environment.now()});
  } else if (!std::exchange(sender.ended, true)) {
    ++ended_senders_;
    ending_ = std::max(ending_, Reader(frame.body()).get<Ending>());
  }
}

void Inbox::pop() {
  const FrameHeader header = front().header;
  const bool earns_credit = front().earns_credit;
  const Duration wait = task_.site.environment.now() - front().at;
  if (front().is_timed) task_.board.latency.add(wait, header.size);
  queue_.pop_front();
  task_.board.queued_bytes.set(*task_.board.queued_bytes - header.size);
  if (!earns_credit) return;

  Sender& sender = sender_of(header);
  const size_t old_window = sender.window;
  sender.consumed += header.size;
  if (wait < short_wait) sender.window = std::min(2 * sender.window, widest_window_);
  if (wait > long_wait) sender.window = std::max(sender.window / 2, narrowest_window);
  if (sender.window == old_window && sender.consumed < sender.window / 4) return;

  Buffer frame = new_frame();
  frame.put(Credit{std::exchange(sender.consumed, 0), sender.window});
  task_.send(FrameKind::credit, header.from, std::move(frame), header.input);
}

std::optional<Ending> Inbox::ending() const {
  return queue_.empty() && ended_senders_ == senders_.size() ? std::optional(ending_) : std::nullopt;
}

void Inbox::peer_replaced(WorkerId peer) {
  const auto was_there = [&](TaskId task) { return task_.site.layout.task(task).worker == peer; };
  for (auto& [key, sender] : senders_)
    if (was_there(key.first)) sender = {.window = first_window_bytes, .ended = sender.ended};
  for (Arrival& arrival : queue_)
    if (was_there(arrival.header.from)) arrival.earns_credit = false;
}

}  // namespace stormlite
