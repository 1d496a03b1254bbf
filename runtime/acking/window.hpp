// A source's messages, from the oldest undecided one to the newest. Only the source decides a message. The acker
// speaks of attempts, and what it says of one that the source has given up is ignored here: the committing bolts may
// have dropped that attempt's tuples already.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>

#include "runtime/acking/ids.hpp"
#include "runtime/acking/sliding_array.hpp"
#include "runtime/sdk/spout.hpp"

namespace stormlite {

class Window {
 public:
  enum class State : uint8_t { waiting, flying, succeeded, dead };

  explicit Window(MessageNumber first = 0) : messages_(first) {}

  // Messages below first() are decided and released.
  MessageNumber first() const { return messages_.first(); }
  MessageNumber end() const { return messages_.end(); }
  size_t flying() const { return flying_; }
  size_t undecided() const { return undecided_; }
  size_t bytes() const { return block_bytes_; }
  Serial next_serial() const { return next_serial_; }
  State state(MessageNumber number) const { return messages_[number].state; }
  std::string_view payload(MessageNumber number) const { return {messages_[number].payload, messages_[number].size}; }

  // Adds a waiting message, and returns where to write the payload that its replays will need.
  char* add(size_t size) {
    if (static_cast<size_t>(block_end_ - free_) < size) [[unlikely]]
      add_block(size);
    ++undecided_;
    return messages_.push_back({std::exchange(free_, free_ + size), 0, static_cast<uint32_t>(size)}).payload;
  }

  // Starts a new attempt at a waiting message.
  Serial launch(MessageNumber number, Instant now) {
    if (number != next_in_run_ || now != run_time_) [[unlikely]]
      start_run(number, now);
    next_in_run_ = number + 1;
    ++flying_;
    messages_[number].state = State::flying;
    return messages_[number].serial = next_serial_++;
  }

  // The acker says that these attempts are complete. Calls succeeded(first message, count, when launched).
  template <class Succeeded>
  void complete(SerialRun serials, Succeeded&& succeeded) {
    for_each_run(serials, [&](SerialRun part, MessageNumber number, Instant launched) {
      for (uint64_t done = 0; done < part.count; ++done) {
        const uint64_t start = done;
        for (; done < part.count && is_current(number + done, part.first + done); ++done)
          messages_[number + done].state = State::succeeded;
        flying_ -= done - start;
        undecided_ -= done - start;
        if (done > start) succeeded(number + start, done - start, launched);
      }
    });
  }

  // Gives an attempt up, and returns its message, now waiting; or nothing if that attempt no longer counts.
  std::optional<MessageNumber> abandon(Serial serial);
  std::vector<std::pair<MessageNumber, Serial>> abandon_all();
  // Decides a waiting message without a winning attempt.
  void bury(MessageNumber number);

  // Releases decided messages in order, below `end` at most. Calls won(attempts, first message) for their winners.
  template <class Won>
  void release(MessageNumber end, Won&& won) {
    MessageNumber number = first();
    while (number < end && state(number) >= State::succeeded) {
      const MessageNumber start = number++;
      if (state(start) == State::dead) continue;
      const Serial first_serial = messages_[start].serial;
      while (number < end && state(number) == State::succeeded &&
             messages_[number].serial == first_serial + (number - start))
        ++number;
      won(SerialRun{first_serial, number - start}, start);
    }
    drop_below(number);
  }

  // No attempt below this one will ever be released as a winner.
  Serial lowest_possible_winner() const;

 private:
  struct Message {
    char* payload = nullptr;
    Serial serial = 0;
    uint32_t size = 0;
    State state = State::waiting;
  };
  // Consecutive attempts at consecutive messages, launched together. It ends where the next run starts.
  struct Run {
    Serial first_serial;
    MessageNumber first_number;
    Instant launched;
  };
  struct Block {
    std::unique_ptr<char[]> bytes;
    size_t size;
    MessageNumber first_number;
  };

  bool is_current(MessageNumber number, Serial serial) const {
    return number >= first() && state(number) == State::flying && messages_[number].serial == serial;
  }
  Serial end_of(uint64_t run) const { return run + 1 == runs_.end() ? next_serial_ : runs_[run + 1].first_serial; }

  template <class Visit>
  void for_each_run(SerialRun serials, Visit&& visit) {
    if (!runs_.contains(recent_run_) || serials.first < runs_[recent_run_].first_serial ||
        serials.first >= end_of(recent_run_))
      recent_run_ = run_of(serials.first);
    for (uint64_t index = recent_run_; index < runs_.end() && runs_[index].first_serial < serials.end(); ++index) {
      const Run run = runs_[index];
      const Serial from = std::max(serials.first, run.first_serial);
      const Serial to = std::min(serials.end(), end_of(index));
      if (from < to) visit(SerialRun{from, to - from}, run.first_number + (from - run.first_serial), run.launched);
    }
  }

  // The run that has this attempt, or the oldest if that is gone.
  uint64_t run_of(Serial serial) const;
  void add_block(size_t size);
  void start_run(MessageNumber number, Instant now);
  void drop_below(MessageNumber number);

  SlidingArray<Message> messages_;
  size_t flying_ = 0;
  size_t undecided_ = 0;

  SlidingArray<Run> runs_;
  uint64_t recent_run_ = 0;
  Serial next_serial_ = 0;
  MessageNumber next_in_run_ = 0;
  Instant run_time_ = never;

  std::deque<Block> blocks_;
  size_t block_bytes_ = 0;
  char* free_ = nullptr;
  char* block_end_ = nullptr;
};

}  // namespace stormlite
