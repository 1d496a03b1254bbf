#include "runtime/task/source/sampler.hpp"

#include "runtime/task/source/message.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

bool shows(Value value, const TraceRule& rule) {
  if (value.is(Type::text)) return value.content().find(*rule.match) != std::string_view::npos;
  if (value.is(Type::integer)) return rule.integer == value.integer();
  const std::string json = to_json(value);
  return value.has_content() ? json.find(*rule.match) != std::string::npos : json == *rule.match;
}

}  // namespace

void Sampler::watch(const command::Watch& watch) {
  viewers_.clear();
  for (const TraceRule& rule : watch.traces) {
    if (rule.from.empty() ? !plan_.is_spout() : rule.from != plan_.component->name) continue;
    // A rare match must not be missed because its task has only a share of the rate.
    const double tasks = rule.match ? 1 : static_cast<double>(plan_.component->parallelism);
    viewers_.push_back({rule, Pacer(rule.rate / tasks, rule.match ? rule.rate : 1)});
  }
}

void Sampler::begin_step(Instant now) {
  hungry_ = 0;
  for (Viewer& viewer : viewers_) {
    viewer.allowance = viewer.pacer.allowance(now);
    hungry_ += viewer.allowance > 0 ? 1 : 0;
  }
}

bool Sampler::matches(const TraceRule& rule, std::string_view message) const {
  if (!rule.match) return true;
  bool found = false;
  for_each_emission(message, [&](const Emission& emission) {
    auto field = plan_.component->shape.streams[number_of(emission.stream)].fields.begin();
    for (const Value value : emission.values)
      found |= (*field++ == rule.field || rule.field.empty()) && shows(value, rule);
  });
  return found;
}

std::vector<ViewerId> Sampler::offer(std::string_view message) {
  std::vector<ViewerId> takers;
  for (Viewer& viewer : viewers_) {
    if (viewer.allowance == 0 || !matches(viewer.rule, message)) continue;
    takers.push_back(viewer.rule.viewer);
    viewer.pacer.spend(1);
    if (--viewer.allowance == 0) --hungry_;
  }
  return takers;
}

}  // namespace stormlite
