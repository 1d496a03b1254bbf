// The real tasks of one small topology, each in a worker of its own, with no sockets and no supervisor.
#pragma once

#include <deque>

#include "runtime/task/host.hpp"
#include "tests/stub_environment.hpp"

namespace stormlite::fuzz {

using SavedTasks = decltype(command::Begin::saved);

class Rig final : private StubEnvironment {
 public:
  explicit Rig(SavedTasks from = {});

  // Hands over a frame, or all frames that the tasks have sent and go on to send. Each is followed by a turn.
  void deliver(std::string_view frame);
  std::string deliver_own(size_t most);  // returns them
  void begin_checkpoint();

  SavedTasks saved;

 private:
  Instant now() override { return now_ += std::chrono::microseconds(100); }
  EdgeIds::Draw edge_ids(TaskId task) override { return EdgeIds::random(number_of(task)); }
  void send(WorkerId /*to*/, Frame frame) override { sent_.push_back(std::move(frame)); }
  void report(Report report) override;

  RunInfo run_;
  std::unique_ptr<Board> board_ = std::make_unique<Board>();
  Instant now_ = Instant() + std::chrono::hours(1);
  std::deque<Frame> sent_;
  std::deque<Host> hosts_;
};

// A worker takes a failed bounds check as it takes an Error: it ends, and is restarted.
template <void (*Run)(std::string_view)>
void as_a_worker(std::string_view input) {
  try {
    Run(input);
  } catch (const std::out_of_range& error) {
    throw Error(error.what());
  }
}

}  // namespace stormlite::fuzz
