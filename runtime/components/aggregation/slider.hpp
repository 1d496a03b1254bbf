#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/components/aggregation/groups.hpp"
#include "runtime/components/aggregation/schedule.hpp"

namespace stormlite {

// The aggregates of a queue of panes, at a cost for each pane that does not grow with the queue. Counts can be taken
// back when a pane leaves. A minimum cannot, so summaries are kept as two stacks: the newer panes under one running
// total, and the older ones each merged with all that follow it in that stack.
class Slider final : public Tallies {
 public:
  explicit Slider(size_t tallies) : counts_(tallies) {}

  // A pane must not change while it is in here.
  void push(const Groups::Entry& pane);
  void pop(const Groups::Entry& oldest);

  void summarize(Summary& to) const;
  size_t size(size_t tally) const override { return counts_[tally].size(); }
  void list(size_t tally, std::vector<Item>& to) const override;

 private:
  void count(const Groups::Entry& pane, int64_t sign);

  std::vector<Summary> older_;  // the oldest is last
  std::vector<const Summary*> newer_;
  Summary newer_total_;
  std::vector<boost::unordered_flat_map<std::string, int64_t, HashOfBytes, std::equal_to<>>> counts_;
};

}  // namespace stormlite
