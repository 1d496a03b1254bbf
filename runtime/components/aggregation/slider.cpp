#include "runtime/components/aggregation/slider.hpp"

namespace stormlite {

void Slider::push(const Groups::Entry& pane) {
  newer_.push_back(&pane.value().summary);
  newer_total_.merge(pane.value().summary);
  count(pane, 1);
}

void Slider::pop(const Groups::Entry& oldest) {
  if (older_.empty()) {
    for (Summary total; !newer_.empty(); newer_.pop_back()) {
      total.merge(*newer_.back());
      older_.push_back(total);
    }
    newer_total_.records = 0;
  }
  older_.pop_back();
  count(oldest, -1);
}

void Slider::count(const Groups::Entry& pane, int64_t sign) {
  for (size_t tally = 0; tally < counts_.size(); ++tally) {
    Groups::for_each_count(pane, tally, [&, &counts = counts_[tally]](std::string_view value, int64_t times) {
      const auto found = counts.find(value);
      if (found == counts.end())
        counts.emplace(value, times);
      else if (found->second += sign * times; found->second == 0)
        counts.erase(found);
    });
  }
}

void Slider::summarize(Summary& to) const {
  to.records = 0;
  if (!older_.empty()) to.merge(older_.back());
  to.merge(newer_total_);
}

void Slider::list(size_t tally, std::vector<Item>& to) const {
  for (const auto& [value, times] : counts_[tally]) to.push_back({TupleView(value)[0], times});
}

}  // namespace stormlite
