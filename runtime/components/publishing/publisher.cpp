#include "runtime/components/publishing/publisher.hpp"

#include <algorithm>
#include <thread>

namespace stormlite {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_back_off = 20ms;
constexpr Duration longest_back_off = 2s;

}  // namespace

std::shared_ptr<Publisher> Publisher::start(std::shared_ptr<Destination> destination, std::filesystem::path folder,
                                            std::vector<std::filesystem::path> wait_for, std::function<void()> wake) {
  auto publisher = std::make_shared<Publisher>();
  publisher->destination_ = std::move(destination);
  publisher->folder_ = std::move(folder);
  publisher->wait_for_ = std::move(wait_for);
  publisher->wake_ = std::move(wake);
  std::thread([publisher] { publisher->run(); }).detach();
  return publisher;
}

void Publisher::add(const Segment& segment) {
  const std::lock_guard lock(mutex_);
  queue_.push_back(segment);
  changed_.notify_all();
}

Publisher::News Publisher::take_news() {
  const std::lock_guard lock(mutex_);
  has_news_ = false;
  return std::exchange(news_, {.obstacle = news_.obstacle});
}

void Publisher::stop(Duration patience) {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, patience, [&] { return ended_; });
  wake_ = [] {};
}

void Publisher::run() {
  try {
    for (const std::filesystem::path& file : wait_for_)
      while (exists(file) && pause(first_back_off)) continue;
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
      if (stopping_) break;
      const Segment segment = queue_.front();
      queue_.pop_front();
      lock.unlock();
      publish(segment);
    }
  } catch (...) {
    tell([](News& news) { news.failure = std::current_exception(); });
  }
  destination_.reset();
  const std::lock_guard lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

void Publisher::publish(const Segment& segment) {
  for (SegmentReader reader(folder_, segment, block_, rows_); !reader.done();) {
    const Instant began = Instant::clock::now();
    const bool unpublished = reader.load();
    if (unpublished && !publish_patiently(reader)) return;
    const bool reported = reader.id().part < segment.reported;
    std::vector<Rejection> rejections = reader.advance();
    std::string notice = destination_->take_notice();
    tell([&](News& news) {
      news.obstacle.clear();
      // A segment's last batch is whatever was left.
      if (unpublished && !reader.done()) news.pace = Instant::clock::now() - began;
      if (!reported) news.published.push_back(std::move(rejections));
      if (!notice.empty()) news.notices.push_back(std::move(notice));
    });
  }
}

bool Publisher::publish_patiently(SegmentReader& batch) {
  Duration wait{};
  for (Duration back_off = first_back_off; pause(wait); back_off = std::min(2 * back_off, longest_back_off)) {
    try {
      batch.forget_rejections();
      destination_->publish(batch);
      return true;
    } catch (const Unavailable& outage) {
      tell([&](News& news) { news.obstacle = outage.what(); });
      wait = std::max(back_off, outage.retry_after);
    }
  }
  return false;
}

bool Publisher::pause(Duration duration) {
  std::unique_lock lock(mutex_);
  if (duration > Duration::zero()) changed_.wait_for(lock, duration, [&] { return stopping_; });
  return !stopping_;
}

void Publisher::tell(const std::function<void(News&)>& change) {
  const std::lock_guard lock(mutex_);
  change(news_);
  if (!has_news_.exchange(true)) wake_();
}

}  // namespace stormlite
