#include <algorithm>
#include <deque>

#include "runtime/components/file_spout/log_set.hpp"
#include "runtime/components/file_spout/spouts.hpp"
#include "runtime/components/file_spout/watcher.hpp"

namespace stormlite::files {
namespace {

using namespace std::chrono_literals;

// Updates take a small share of the time however many files there are, and a tiny one while nothing is written.
constexpr Duration shortest_pause = 2ms;
constexpr int pause_per_cost = 20;
constexpr Duration idle_pause = 500ms;
constexpr int idle_pause_per_cost = 300;
constexpr Duration longest_pause = 10s;

class FollowSpout final : public Spout {
 public:
  explicit FollowSpout(Context& context)
      : context_(context),
        reading_(context),
        set_(reading_),
        watcher_(context, std::filesystem::path(reading_.pattern).parent_path()) {
    update();
  }

  // Here and not in next(), so that a file is held open before rotation removes it, even under back-pressure.
  void poll(SpoutOutput& /*out*/) override {
    if (next_update_ > earliest_update_ && watcher_.take_changes()) next_update_ = earliest_update_;
    if (context_.now() >= next_update_) update();
    context_.wake_at(next_update_);
  }

  Status next(SpoutOutput& out) override {
    if (std::exchange(stale_, false)) announce(out);
    // Families take turns, and within one the oldest log goes first.
    for (size_t turns = due_.size(); turns > 0 && out.has_room(); --turns) {
      std::deque<Log*> family = std::move(due_.front());
      due_.pop_front();
      Log& log = *family.front();
      const bool was_lost = log.is_lost();
      if (!log.is_open()) borrowed_ = &log;
      if (!log.read(out)) {
        family.pop_front();
        caught_up(log, out);
        if (std::exchange(borrowed_, nullptr) == &log) log.rest(true);
      }
      if (log.is_lost() && !was_lost) {
        family.clear();  // its successors wait until its copy has been looked for
        next_update_ = earliest_update_;
        context_.wake_at(next_update_);
      }
      if (!family.empty()) due_.insert(borrowed_ == &log ? due_.begin() : due_.end(), std::move(family));
      context_.request_checkpoint(false);
    }
    if (due_.empty()) context_.set_gauge("lag", 0);
    return due_.empty() ? Status::waiting : Status::more;
  }

  std::string save(CheckpointId /*checkpoint*/) override { return set_.save(); }

 private:
  void update() {
    const Instant began = std::chrono::steady_clock::now();
    bool unwatched = false;
    try {
      unwatched = watcher_.watch(set_.update());
    } catch (const Error& error) {
      set_.trouble = error.what();
    }
    context_.set_obstacle(set_.trouble);
    queue_due_logs();
    const Duration took = std::chrono::steady_clock::now() - began;
    const Duration cost = std::min(took, std::exchange(last_cost_, took));  // one slow update is no trend
    const Instant ended = context_.now() + took;
    earliest_update_ = ended + std::clamp(cost * pause_per_cost, shortest_pause, longest_pause);
    next_update_ =
        unwatched ? earliest_update_ : ended + std::clamp(cost * idle_pause_per_cost, idle_pause, longest_pause);
  }

  // Those that were waiting keep their places, so that a busy file cannot starve the others.
  void queue_due_logs() {
    std::map<std::string_view, size_t> places;
    for (auto& family : due_) {
      places.emplace(family.front()->family(), places.size());
      family.clear();
    }
    uint64_t lag = 0;
    for (Log& log : set_.logs) {
      lag += log.lag();
      if (!log.is_due()) continue;
      const size_t place = places.emplace(log.family(), places.size()).first->second;
      due_.resize(places.size());
      due_[place].push_back(&log);
    }
    std::erase_if(due_, [](const auto& family) { return family.empty(); });
    context_.set_gauge("lag", lag);
    stale_ = true;
    if (!due_.empty()) context_.wake_at(context_.now());
  }

  // Partition 0 stands for the files to come while there are no others. Active ones go first, lest time slip ahead.
  void announce(SpoutOutput& out) {
    set_.logs.remove_if([&](const Log& log) { return log.is_over(); });
    open_partitions_.clear();
    for (const Log& log : set_.logs)
      if (log.flow() != Flow::ended) open_partitions_.insert(log.partition());
    for (const bool active : {true, false})
      for (const Log& log : set_.logs)
        if (log.flow() != Flow::ended && (log.flow() == Flow::active) == active)
          out.set_flow(log.partition(), log.flow());
    out.set_flow(0, open_partitions_.empty() ? Flow::idle : Flow::ended);
  }

  void caught_up(const Log& log, SpoutOutput& out) {
    if (log.flow() == Flow::ended && open_partitions_.erase(log.partition()) > 0 && open_partitions_.empty())
      out.set_flow(0, Flow::idle);
    out.set_flow(log.partition(), log.flow());
  }

  Context& context_;
  Reading reading_;
  LogSet set_;
  Watcher watcher_;
  std::deque<std::deque<Log*>> due_;  // by family
  // A log beyond those that are kept open. It is read through and closed before the next, to save descriptors.
  const Log* borrowed_ = nullptr;
  std::set<uint32_t> open_partitions_;
  Instant earliest_update_;
  Instant next_update_;
  Duration last_cost_{};
  bool stale_ = false;  // flows have not been announced since the last update
};

}  // namespace

std::unique_ptr<Spout> make_follow_spout(Context& context) { return std::make_unique<FollowSpout>(context); }

}  // namespace stormlite::files
