#include "runtime/task/core/tap.hpp"

#include "runtime/tuple/secrets.hpp"

namespace stormlite {

void Tap::watch(const command::Watch& watch) {
  const ComponentPlan& component = *task_.plan.component;
  pacer_.reset();
  if (const auto rate = watch.tap_rates.find(component.name); rate != watch.tap_rates.end()) {
    const double share = rate->second / static_cast<double>(component.parallelism);
    pacer_.emplace(share, share);
  }
}

void Tap::take(StreamId stream) {
  --allowance_;
  pacer_->spend(1);
  const Stream& declared = task_.plan.component->shape.streams[number_of(stream)];
  task_.site.environment.report(
      report::Tapped{task_.plan.id, declared.name, masked_json(declared.fields, TupleView(tuple_.view()))});
}

}  // namespace stormlite
