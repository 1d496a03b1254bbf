// A task's part in `stormlite tap`: it reports some of the tuples that the task emits.
#pragma once

#include "runtime/task/core/pacer.hpp"
#include "runtime/task/core/task.hpp"

namespace stormlite {

class Tap {
 public:
  explicit Tap(Task& task) : task_(task) {}

  void watch(const command::Watch& watch);
  void begin_step() { allowance_ = pacer_ ? pacer_->allowance(task_.now()) : 0; }

  template <class Tuple>
  void offer(StreamId stream, const Tuple& tuple) {
    if (!has_tracing || allowance_ == 0) [[likely]]
      return;
    tuple_.clear();
    tuple.write(tuple_.extend(tuple.size()));
    take(stream);
  }

 private:
  void take(StreamId stream);

  Task& task_;
  uint64_t allowance_ = 0;
  std::optional<Pacer> pacer_;
  Buffer tuple_;
};

}  // namespace stormlite
