#include <algorithm>

#include <fmt/core.h>

#include "runtime/topology/draft.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

void resolve_names(Drafts& drafts, Mistakes& mistakes) {
  std::vector<std::string> names;
  for (const DraftComponent& draft : drafts) names.push_back(draft.plan.name);
  for (DraftComponent& draft : drafts) {
    for (DraftInput& input : draft.inputs) {
      if (!input.keys.options.has("from")) continue;
      const std::string from = input.keys.options.text("from");
      if (const auto found = std::ranges::find(names, from); found != names.end()) {
        input.from = found - names.begin();
        continue;
      }
      std::vector<std::string> others = names;
      std::erase(others, draft.plan.name);
      mistakes.add(input.place_of("from"), fmt::format("{} reads from {}, which does not exist; {}", draft.title(),
                                                       preview(from), suggest(from, others, "other components")));
    }
  }
}

// A depth-first walk against the flow, which keeps the file's order where it can.
class Walk {
 public:
  Walk(Drafts& drafts, Mistakes& mistakes) : drafts_(drafts), mistakes_(mistakes) {
    for (size_t start = 0; start < drafts.size(); ++start) visit(start);
  }

  std::vector<size_t> order;

 private:
  void visit(size_t position) {
    if (std::ranges::count(order, position) > 0) return;
    path_.push_back(position);
    for (DraftInput& input : drafts_[position].inputs) {
      if (!input.from) continue;
      if (std::ranges::count(path_, *input.from) > 0)
        break_cycle(input);
      else
        visit(*input.from);
    }
    path_.pop_back();
    order.push_back(position);
  }

  void break_cycle(DraftInput& input) {
    std::string cycle = drafts_[*input.from].plan.name;
    for (auto step = path_.rbegin();; ++step) {
      cycle += " -> " + drafts_[*step].plan.name;
      if (*step == *input.from) break;
    }
    mistakes_.add(input.place_of("from"),
                  fmt::format("tuples would go round a cycle: {}; remove one of its inputs", cycle));
    input.from.reset();
  }

  Drafts& drafts_;
  Mistakes& mistakes_;
  std::vector<size_t> path_;
};

}  // namespace

void put_in_order(Drafts& drafts, Mistakes& mistakes) {
  resolve_names(drafts, mistakes);
  const std::vector<size_t> order = Walk(drafts, mistakes).order;
  Drafts sorted;
  for (const size_t position : order) {
    for (DraftInput& input : drafts[position].inputs)
      if (input.from) input.from = std::ranges::find(order, *input.from) - order.begin();
    sorted.push_back(std::move(drafts[position]));
  }
  drafts = std::move(sorted);
}

}  // namespace stormlite
