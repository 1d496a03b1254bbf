#include "runtime/acking/window.hpp"

namespace stormlite {

void Window::add_block(size_t size) {
  constexpr size_t usual_block_bytes = size_t{64} << 10;
  size = std::max(size, usual_block_bytes);
  blocks_.push_back({std::make_unique_for_overwrite<char[]>(size), size, end()});
  block_bytes_ += size;
  free_ = blocks_.back().bytes.get();
  block_end_ = free_ + size;
}

void Window::start_run(MessageNumber number, Instant now) {
  runs_.push_back({next_serial_, number, now});
  run_time_ = now;
}

std::optional<MessageNumber> Window::abandon(Serial serial) {
  std::optional<MessageNumber> abandoned;
  for_each_run({serial, 1}, [&](SerialRun /*part*/, MessageNumber number, Instant /*launched*/) {
    if (is_current(number, serial)) abandoned = number;
  });
  if (abandoned) {
    messages_[*abandoned].state = State::waiting;
    --flying_;
  }
  return abandoned;
}

std::vector<std::pair<MessageNumber, Serial>> Window::abandon_all() {
  std::vector<std::pair<MessageNumber, Serial>> abandoned;
  for (MessageNumber number = first(); number < end(); ++number) {
    if (state(number) != State::flying) continue;
    messages_[number].state = State::waiting;
    abandoned.emplace_back(number, messages_[number].serial);
  }
  flying_ = 0;
  return abandoned;
}

void Window::bury(MessageNumber number) {
  invariant(messages_.contains(number) && state(number) == State::waiting);
  messages_[number].state = State::dead;
  --undecided_;
}

void Window::drop_below(MessageNumber number) {
  messages_.drop_below(number);
  while (!runs_.empty() && runs_.front().first_number + (end_of(runs_.begin()) - runs_.front().first_serial) <= first())
    runs_.pop_front();
  if (runs_.empty()) run_time_ = never;

  // The last block stays while it has room, unless it was made for one huge message.
  const auto is_spent = [&] {
    return blocks_.size() > 1 ? blocks_[1].first_number <= first() : messages_.empty() && free_ == block_end_;
  };
  for (; !blocks_.empty() && is_spent(); blocks_.pop_front()) block_bytes_ -= blocks_.front().size;
  if (blocks_.empty()) free_ = block_end_ = nullptr;
}

Serial Window::lowest_possible_winner() const {
  if (runs_.empty()) return next_serial_;
  const Run& oldest = runs_.front();
  return oldest.first_serial + (std::max(first(), oldest.first_number) - oldest.first_number);
}

}  // namespace stormlite
