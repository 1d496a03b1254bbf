#pragma once

#include <deque>

#include "runtime/sdk/spout.hpp"

namespace stormlite {

// What a spout owes its system, such as offsets to commit. A receipt is written in Spout::save(), and falls due once
// that checkpoint is durable and every message emitted before it is decided.
template <class Receipt>
class Receipts {
 public:
  void add(CheckpointId checkpoint, MessageNumber next_message, Receipt receipt) {
    waiting_.push_back({checkpoint, next_message, std::move(receipt)});
  }

  // Takes the arguments of Spout::committed(), and calls hand_in(receipt) for those now due, oldest first.
  template <class HandIn>
  void release(CheckpointId checkpoint, MessageNumber decided, HandIn&& hand_in) {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      Waiting& oldest = waiting_.front();
      if (oldest.checkpoint > checkpoint || oldest.next_message > decided) return;
      hand_in(oldest.receipt);
    }
  }

 private:
  struct Waiting {
    CheckpointId checkpoint;
    MessageNumber next_message;
    Receipt receipt;
  };

  std::deque<Waiting> waiting_;
};

}  // namespace stormlite
