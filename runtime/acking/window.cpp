#include "runtime/acking/window.hpp"

#include <ranges>

namespace stormlite {

void Window::add_block(size_t size) {
  constexpr size_t usual_block_bytes = size_t{64} << 10;
  size = std::max(size, usual_block_bytes);
  blocks_.push_back({std::make_unique_for_overwrite<char[]>(size), size, end()});
  block_bytes_ += size;
  free_ = blocks_.back().bytes.get();
  block_end_ = free_ + size;
}

uint64_t Window::run_of(Serial serial) const {
  const auto runs = std::views::iota(runs_.first(), runs_.end());
  const auto has_begun = [&](uint64_t run) { return runs_[run].first_serial <= serial; };
  const auto begun = static_cast<uint64_t>(std::ranges::partition_point(runs, has_begun) - runs.begin());
  return runs_.first() + std::max<uint64_t>(begun, 1) - 1;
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
  const auto end_number = [&](uint64_t run) { return runs_[run].first_number + end_of(run) - runs_[run].first_serial; };
  while (!runs_.empty() && end_number(runs_.first()) <= first()) runs_.drop_below(runs_.first() + 1);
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
  const Run& oldest = runs_[runs_.first()];
  return oldest.first_serial + (std::max(first(), oldest.first_number) - oldest.first_number);
}

}  // namespace stormlite
