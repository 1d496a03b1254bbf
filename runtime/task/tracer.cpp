#include "runtime/task/tracer.hpp"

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
  std::vector<BundleHeader> headers;
  for (Reader bundles(frame.substr(sizeof(FrameHeader))); !bundles.done();) {
    const BundleHeader last = take_bundle_header(bundles, headers);
    const std::string_view body = bundles.take(last.size());
    headers.push_back(last);
    for (const BundleHeader& header : headers) {
      if (!follows(header.root)) continue;
      report::TraceStep step{
          .root = header.root, .kind = report::TraceStep::Kind::emit, .edges = header.edge, .other = to};
      for (Reader tuples(body); !tuples.done(); ++step.number) {
        const TupleView tuple = take_tuple(tuples);
        if (step.text.size() < longest_text) step.text += (step.number == 0 ? "" : " ") + preview(fields, tuple);
      }
      note(std::move(step));
    }
  }
}

}  // namespace stormlite
