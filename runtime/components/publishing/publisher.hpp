#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "runtime/components/publishing/segment_reader.hpp"

namespace stormlite {

// The thread that takes committed segments to a destination, in order, and tries again while it is unavailable.
class Publisher {
 public:
  // What has happened since the worker last asked.
  struct News {
    std::vector<std::vector<Rejection>> published;  // one for each batch, in order
    std::vector<std::string> notices;
    std::string obstacle;          // as it stands now
    std::optional<Duration> pace;  // how long the latest full batch took
    std::exception_ptr failure;
  };

  // It publishes nothing while any of `wait_for` exists. `wake` is called when there is news, until stop() returns.
  static std::shared_ptr<Publisher> start(std::shared_ptr<Destination> destination, std::filesystem::path folder,
                                          std::vector<std::filesystem::path> wait_for, std::function<void()> wake);

  void add(const Segment& segment);
  bool has_news() const { return has_news_.load(std::memory_order_relaxed); }
  News take_news();
  // Lets the batch under way finish, unless that takes longer: then it is left to end with the process, as at a kill.
  void stop(Duration patience);

 private:
  void run();
  void publish(const Segment& segment);
  bool publish_patiently(SegmentReader& batch);
  // False if stopped meanwhile.
  bool pause(Duration duration);
  void tell(const std::function<void(News&)>& change);

  std::shared_ptr<Destination> destination_;
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> wait_for_;
  Buffer block_;
  std::vector<Row> rows_;

  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::function<void()> wake_;
  std::deque<Segment> queue_;
  News news_;
  std::atomic<bool> has_news_ = false;
  bool stopping_ = false;
  bool ended_ = false;
};

}  // namespace stormlite
