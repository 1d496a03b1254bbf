#include "runtime/components/shell/outbox.hpp"

#include <algorithm>

#include "runtime/tuple/builder.hpp"

namespace stormlite::shell {

void Outbox::add(Value id, const Emission& emission) {
  std::string encoded_id = id.is(Type::null) ? "" : TupleBuilder{id}.str();
  const bool continues = !encoded_id.empty() && encoded_id == open_id_;
  if (continues && emits_.empty()) ++split_[encoded_id].extra;
  open_id_ = encoded_id;
  emits_.push_back(
      {std::move(encoded_id), std::string(emission.values.encoded()), emission.stream, emission.direct_to, continues});
  bytes_ += emits_.back().size();
}

void Outbox::release(SpoutOutput& out, bool open_too, std::vector<TaskId>* receivers) {
  while (!emits_.empty() && (receivers != nullptr || out.has_room())) {
    const bool is_last = !open_id_.empty() && emits_.front().id == open_id_;
    if (is_last && !open_too) return;
    const auto end = std::find_if(emits_.begin() + 1, emits_.end(), [](const Emit& emit) { return !emit.continues; });
    const bool tracked = !emits_.front().id.empty();
    if (tracked) out.begin_message(TupleView(emits_.front().id)[0]);
    for (auto emit = emits_.begin(); emit != end; ++emit) {
      const Emission emission{TupleView(emit->values), emit->stream, emit->direct_to,
                              emit + 1 == emits_.end() ? receivers : nullptr};
      tracked ? out.emit_as(emission) : out.emit_untracked(emission);
      bytes_ -= emit->size();
    }
    if (tracked) out.end_message();
    emits_.erase(emits_.begin(), end);
  }
}

std::optional<bool> Outbox::judge(const std::string& encoded_id, bool succeeded) {
  const auto found = split_.find(encoded_id);
  if (found == split_.end()) return succeeded;
  Parts& parts = found->second;
  parts.succeeded &= succeeded;
  if (parts.extra-- > 0) return std::nullopt;
  return split_.extract(found).mapped().succeeded;
}

}  // namespace stormlite::shell
