#include "tests/simulation/auditor.hpp"

#include "runtime/task/protocol/bundles.hpp"

namespace stormlite::simulation {

void Auditor::see(Epoch epoch, const Frame& frame, bool from_acker) {
  const FrameHeader header = frame.header();
  Reader body(frame.body());
  if (header.kind == FrameKind::tuples) see_tuples(epoch, frame);
  if (header.kind == FrameKind::fail && from_acker) see_verdict({epoch, body.get<RootId>()}, false);
  while (header.kind == FrameKind::complete && !body.done()) {
    const auto run = body.get<SerialRun>();
    for (Serial serial = run.first; serial < run.end(); ++serial)
      see_verdict({epoch, root_of(header.to, serial)}, true);
  }
}

void Auditor::see_tuples(Epoch epoch, const Frame& frame) {
  frames_.push_back(frame);
  BundleReader bundles;
  for (bundles.start(frame.body()); !bundles.done();) {
    for (Reader tuples(bundles.next()); !tuples.done();) {
      const Delivery tuple = take_tuple(tuples).encoded().begin();
      bundles.for_each_anchor([&](Anchor anchor) {
        const Attempt attempt(epoch, anchor.root);
        if (verdicts_.contains(attempt) && verdicts_[attempt]) object("early verdict: a complete tree grew");
        outstanding_[attempt].insert(tuple);
        attempts_.emplace(tuple, attempt);
      });
    }
  }
}

void Auditor::done(Delivery tuple) {
  for (auto [entry, end] = attempts_.equal_range(tuple); entry != end; ++entry)
    outstanding_[entry->second].erase(tuple);
}

void Auditor::see_verdict(Attempt attempt, bool complete) {
  if (!verdicts_.emplace(attempt, complete).second) object("second verdict on one attempt");
  if (complete && !outstanding_[attempt].empty()) object("early verdict: a tuple of the tree is outstanding");
}

void Auditor::object(std::string what) {
  if (first_objection_.empty()) first_objection_ = std::move(what);
}

void Auditor::check() const {
  if (!first_objection_.empty()) throw Violation{first_objection_};
}

}  // namespace stormlite::simulation
