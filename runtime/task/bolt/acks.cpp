#include "runtime/task/bolt/acks.hpp"

#include "runtime/tuple/json_writer.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {

Failure failure_from_exception() {
  try {
    throw;
  } catch (const Fatal&) {
    throw;
  } catch (const Restart&) {
    throw;
  } catch (const Reject& reject) {
    return {.kind = Failure::Kind::rejected, .error = reject.what()};
  } catch (const RetryLater& retry) {
    return {.kind = Failure::Kind::retry_later, .error = retry.what(), .retry_after = retry.after};
  } catch (const std::exception& error) {
    return {.error = error.what()};
  } catch (...) {
    return {.error = "it threw something that is not a std::exception"};
  }
}

void Acks::fail(std::span<const RootId> roots, Failure failure, const Input* input) {
  constexpr size_t longest_error = size_t{16} << 10;
  failure.error = task_.site.layout.topology().redact(std::move(failure.error));
  failure.error.resize(std::min(failure.error.size(), longest_error));
  failure.task = task_.plan.id;
  failure.at = stamp_ + Duration(1);
  set_stamp(stamp_ + Duration(2));
  task_.board.failed.add(1);
  task_.board.last_error.set(failure.error);

  for (const RootId root : roots) {
    if (root == RootId::untracked) {
      if (input != nullptr && task_.may_report("fail"))
        task_.report_event("fail", "failed an untracked tuple, which is lost: " + failure.error,
                           preview(task_.plan.component->input_streams[input->stream].fields, input->values));
      continue;
    }
    if (task_.tracer.follows(root))
      task_.tracer.note({.root = root, .kind = report::TraceStep::Kind::fail, .text = failure.error});
    failed_root_ = root;
    task_.board.successes.retract(root);
    failure.last_success = task_.board.successes.last_other_than(root);
    Buffer frame = new_frame();
    frame.put(root);
    frame.append(packed(failure));
    const std::vector<TaskId>& ackers = task_.site.layout.ackers();
    task_.send(FrameKind::fail, ackers[acker_for(serial_of(root), ackers.size())], std::move(frame));
  }
}

void Acks::watch(TaskId source) {
  const bool tracked = source != TaskId{};
  if (tracked && !std::ranges::binary_search(task_.plan.sources, source))
    throw_malformed("a tuple belongs to a source that cannot reach this task");
  watched_source_ = source;
  abandoned_below_ = tracked ? &task_.site.board[source].source.abandoned_below : &nothing_abandoned_;
}

void Acks::note_success(RootId root) {
  if (root == failed_root_) return;
  if (task_.board.successes.note(root, stamp_)) --successes_to_note_;
}

void Acks::flush() {
  start_root(RootId::untracked);
  updates_.flush();
}

}  // namespace stormlite
