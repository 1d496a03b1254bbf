#include "cmd/display/trace_story.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include <fmt/core.h>

#include "runtime/run/run_folder.hpp"
#include "runtime/tuple/json_reader.hpp"

namespace stormlite {
namespace {

using Attempt = TraceStory::Attempt;
using Update = TraceStory::Update;

std::string text_in(Value object, std::string_view name) { return std::string(object.find(name).value_or("").text()); }
uint64_t bits_in(Value object, std::string_view name) { return std::stoull(text_in(object, name), nullptr, 16); }

// Replays the steps of one attempt.
class AttemptReader {
 public:
  Attempt read(const std::vector<Value>& steps) {
    for (const Value step : steps)
      if (text_in(step, "kind") == "emit") add_delivery(step);
    for (const Value step : steps) take(step);
    for (const Value step : steps)
      if (text_in(step, "kind") == "ledger") count(step);
    std::ranges::stable_sort(attempt_.updates, {},
                             [](const Update& update) { return update.counted.value_or(INFINITY); });
    return std::move(attempt_);
  }

 private:
  void add_delivery(Value step) {
    by_edge_[bits_in(step, "edge")] = attempt_.deliveries.size();
    attempt_.deliveries.push_back({bits_in(step, "edge"), text_in(step, "to"), text_in(step, "text")});
  }

  void take(Value step) {
    const std::string kind = text_in(step, "kind");
    const std::string task = text_in(step, "task");
    const double at = step.find("at")->number();
    const uint64_t edge = step.find("edge") ? bits_in(step, "edge") : 0;
    Update& update = unsent_[task];
    size_t& in_hand = in_hand_[task];
    if (kind == "launch") {
      update.opens = true;
    } else if (kind == "emit") {
      update.emitted.push_back(edge);
      attempt_.deliveries[in_hand].children.push_back(by_edge_[edge]);
    } else if (kind == "receive") {
      attempt_.deliveries[in_hand = by_edge_[edge]].received = at;
    } else if (kind == "hold") {
      update.held.push_back(edge);
      by_edge_[edge] = in_hand;
    } else if (kind == "ack") {
      update.acked.push_back(edge);
      attempt_.deliveries[by_edge_[edge]].done = at;
    } else if (kind == "fail") {
      attempt_.deliveries[in_hand].done = at;
      attempt_.deliveries[in_hand].failure = text_in(step, "text");
    } else if (kind == "send") {
      update.task = task;
      update.value = bits_in(step, "value");
      attempt_.updates.push_back(std::exchange(update, {}));
    } else if (kind == "verdict") {
      attempt_.verdict = text_in(step, "text");
      attempt_.ended = at;
    }
  }

  void count(Value step) {
    const auto update = std::ranges::find_if(attempt_.updates, [&](const Update& sent) {
      return sent.task == text_in(step, "from") && sent.value == bits_in(step, "value");
    });
    if (update == attempt_.updates.end()) return;
    update->counted = step.find("at")->number();
    update->ledger = bits_in(step, "ledger");
  }

  Attempt attempt_;
  std::map<uint64_t, size_t> by_edge_;
  std::map<std::string, Update> unsent_;
  std::map<std::string, size_t> in_hand_;
};

// Orders what timing ordered by the tree's shape instead, and returns the edges in that order.
std::vector<uint64_t> put_in_tree_order(Attempt& attempt) {
  std::vector<uint64_t> edges;
  std::map<std::string, size_t> last_delivery;
  std::vector<size_t> queue{0};
  for (size_t next = 0; next < queue.size(); ++next) {
    TraceStory::Delivery& delivery = attempt.deliveries[queue[next]];
    delivery.received = delivery.done = std::nullopt;
    std::ranges::stable_sort(delivery.children, {}, [&](size_t child) { return attempt.deliveries[child].to; });
    queue.insert(queue.end(), delivery.children.begin(), delivery.children.end());
    if (next > 0) edges.push_back(delivery.edge);
    last_delivery[delivery.to] = next;
  }
  // An edge that a task made for itself, to hold a tuple, cancels within that task's one update.
  const auto in_order = [&](const std::set<uint64_t>& some) {
    std::vector<uint64_t> ordered;
    std::ranges::copy_if(edges, std::back_inserter(ordered), [&](uint64_t edge) { return some.contains(edge); });
    return ordered;
  };
  struct Merged {
    Update update;
    std::set<uint64_t> acked, emitted;
  };
  std::map<size_t, Merged> by_task;
  std::set<uint64_t> unanswered;
  for (const Update& update : attempt.updates) {
    Merged& merged = by_task[update.opens ? 0 : last_delivery[update.task]];
    merged.update = {update.task, update.opens};
    merged.acked.insert(update.acked.begin(), update.acked.end());
    merged.emitted.insert(update.emitted.begin(), update.emitted.end());
  }
  for (const TraceStory::Delivery& delivery : attempt.deliveries)
    if (!delivery.failure.empty()) unanswered.insert(delivery.edge);
  attempt.updates.clear();
  for (auto& [position, merged] : by_task) {
    std::erase_if(merged.acked, [&](uint64_t edge) { return unanswered.contains(edge); });
    merged.update.acked = in_order(merged.acked);
    merged.update.emitted = in_order(merged.emitted);
    if (merged.update.opens || merged.update.acked.size() + merged.update.emitted.size() > 0)
      attempt.updates.push_back(merged.update);
  }
  return edges;
}

// False if with these ids the ledger would pass through zero early, as short ids can.
bool rename_edges(Attempt& attempt, const std::map<uint64_t, uint64_t>& ids) {
  for (TraceStory::Delivery& delivery : attempt.deliveries)
    if (ids.contains(delivery.edge)) delivery.edge = ids.at(delivery.edge);
  uint64_t ledger = 0;
  for (Update& update : attempt.updates) {
    for (std::vector<uint64_t>* edges : {&update.acked, &update.emitted})
      for (uint64_t& edge : *edges) update.value ^= edge = ids.at(edge);
    update.ledger = ledger ^= update.value;
    update.counted = 0;
    const bool is_last = &update == &attempt.updates.back();
    if (ledger == 0 && !(is_last && attempt.verdict == "complete")) return false;
  }
  return true;
}

}  // namespace

TraceStory TraceStory::parse(std::string_view json) {
  TupleBuilder parsed;
  JsonReader().read(json, parsed);
  const Value trace = parsed.view()[0];
  TraceStory story{text_in(trace, "source"),
                   trace.find("message")->integer(),
                   text_in(trace, "place"),
                   {},
                   text_in(trace, "outcome")};
  std::map<int64_t, std::vector<Value>> by_attempt;
  for (const Value step : trace.find("steps")->items()) {
    by_attempt[step.find("attempt")->integer()].push_back(step);
    if (text_in(step, "kind") == "launch") story.record = text_in(step, "text");
  }
  for (const auto& [number, steps] : by_attempt) story.attempts.push_back(AttemptReader().read(steps));
  return story;
}

void TraceStory::shorten(int bits, uint64_t seed) {
  constexpr int most_draws = 1000;
  std::mt19937_64 random(seed);
  const uint64_t id_count = (uint64_t{1} << bits) - 1;
  for (Attempt& attempt : attempts) {
    const std::vector<uint64_t> edges = put_in_tree_order(attempt);
    for (int draws = 0;; ++draws) {
      if (edges.size() > id_count || draws == most_draws)
        throw Refused(fmt::format("this tree has {} edges, too many for --bits {}", edges.size(), bits));
      std::map<uint64_t, uint64_t> ids;
      for (std::set<uint64_t> used; ids.size() < edges.size();)
        if (const uint64_t id = 1 + random() % id_count; used.insert(id).second) ids.emplace(edges[ids.size()], id);
      if (Attempt renamed = attempt; rename_edges(renamed, ids)) {
        attempt = std::move(renamed);
        break;
      }
    }
  }
}

}  // namespace stormlite
