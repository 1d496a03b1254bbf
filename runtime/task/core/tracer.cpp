#include "runtime/task/core/tracer.hpp"

#include "runtime/task/protocol/bundles.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {

void Tracer::note(report::TraceStep step) const {
  step.task = task_;
  step.at = site_.environment.now();
  site_.environment.report(std::move(step));
}

void Tracer::note_emits(std::string_view frame, TaskId to, size_t input) const {
  constexpr size_t longest_text = 300;
  const std::vector<std::string>& fields = site_.layout.task(to).component->input_streams[input].fields;
  BundleReader bundles;
  for (bundles.start(frame.substr(sizeof(FrameHeader))); !bundles.done();) {
    const std::string_view body = bundles.next();
    bundles.for_each_anchor([&](Anchor anchor) {
      if (!follows(anchor.root)) return;
      report::TraceStep step{
          .root = anchor.root, .kind = report::TraceStep::Kind::emit, .edges = anchor.edge, .other = to};
      for (Reader tuples(body); !tuples.done(); ++step.number) {
        const TupleView tuple = take_tuple(tuples);
        if (step.text.size() < longest_text) step.text += (step.number == 0 ? "" : " ") + preview(fields, tuple);
      }
      note(std::move(step));
    });
  }
}

}  // namespace stormlite
