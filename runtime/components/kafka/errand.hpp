#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>

namespace stormlite::kafka {

// Runs one of librdkafka's blocking calls beside the event loop. Destroying it waits for the call.
template <class Result>
class Errand {
 public:
  explicit Errand(std::function<void()> wake) : wake_(std::move(wake)) {}

  // True until the result has been taken.
  bool busy() const { return thread_.joinable(); }

  void start(std::function<Result()> work) {
    thread_ = std::jthread([this, work = std::move(work)] {
      result_ = work();
      done_ = true;
      wake_();
    });
  }

  std::optional<Result> take() {
    if (!done_) return std::nullopt;
    thread_.join();
    done_ = false;
    return std::move(result_);
  }

 private:
  std::function<void()> wake_;
  Result result_;
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

}  // namespace stormlite::kafka
