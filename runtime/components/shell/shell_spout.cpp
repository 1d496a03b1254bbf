#include <algorithm>

#include "runtime/components/shell/outbox.hpp"
#include "runtime/components/shell/session.hpp"
#include "runtime/sdk/spout.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::shell {
namespace {

using namespace std::chrono_literals;

// After a `next` that gives nothing, the pause before another doubles from the first to the second.
constexpr Duration shortest_pause = 1ms;
constexpr Duration longest_pause = 50ms;

// How long a stop waits for a child that is stuck in `next`, if all that it has left to hear is `deactivate`.
constexpr Duration patience_with_next = 2s;

// The child answers each command with a sync. `next` is only ever sent alone, since an asynchronous child would run
// it beside the others; acks and fails, which are many, go in batches.
class ShellSpout final : public Spout {
 public:
  explicit ShellSpout(Context& context) : context_(context), session_(context, R"({"command":"activate"})") {}

  void poll(SpoutOutput& out) override {
    session_.exchange();
    try {
      take_messages(out);
    } catch (const Restart&) {
      throw;
    } catch (const Error& wrong_emit) {
      // A restart would only send the earlier messages again, and then repeat the mistake.
      throw Fatal(wrong_emit.what());
    }
    if (owed_syncs_ == 0) send_news();
    if (patience_ends_ > context_.now()) context_.wake_at(patience_ends_);
    session_.end_turn(owed_syncs_ > 0);
  }

  Status next(SpoutOutput& /*out*/) override {
    if (owed_syncs_ > 0 || !outbox_.empty()) return Status::waiting;
    if (context_.now() < pause_ends_) {
      context_.wake_at(pause_ends_);
      return Status::waiting;
    }
    command(R"({"command":"next"})");
    in_next_ = next_was_fruitless_ = true;
    session_.end_turn(true);
    return Status::waiting;
  }

  void set_active(bool active) override {
    active_ = active;
    patience_ends_ = context_.now() + patience_with_next;
  }
  void ack(Value id) override { verdicts_.emplace_back(TupleBuilder{id}.str(), true); }
  void fail(Value id) override { verdicts_.emplace_back(TupleBuilder{id}.str(), false); }
  bool settled() const override {
    if (!verdicts_.empty()) return false;
    return in_next_ ? patience_ends_ <= context_.now() : owed_syncs_ == 0 && child_is_active_ == active_;
  }

 private:
  void take_messages(SpoutOutput& out) {
    outbox_.release(out, outbox_.is_full() || wait_for_more_ends_ <= context_.now());
    while (const Message* message = session_.peek()) {
      if (message->kind == Message::Kind::emit && !take_emit(*message, out)) break;
      if (message->kind == Message::Kind::sync) take_sync(out);
      session_.pop();
    }
    outbox_.release(out, outbox_.is_full());
    if (session_.is_held_up() && out.has_room()) context_.wake_at(context_.now());
    if (!outbox_.empty() && wait_for_more_ends_ > context_.now()) context_.wake_at(wait_for_more_ends_);
  }

  // False if it has to wait for room. An inactive spout gets none, and yet its child has acks to hear, so that child
  // is told of no tasks.
  bool take_emit(const Message& message, SpoutOutput& out) {
    const Emission emission = session_.emission_of(message);
    const bool child_waits = emission.receivers != nullptr && active_;
    if (outbox_.is_full()) return false;
    if (child_waits) {
      outbox_.release(out, true);
      if (!out.has_room()) return false;
    }
    const bool tracked = context_.info().tracked;
    if (!tracked && !message.id.is(Type::null)) ack(message.id);
    out.set_flow(0, Flow::active);
    outbox_.add(tracked ? message.id : Value(), emission);
    if (child_waits) outbox_.release(out, true, emission.receivers);
    session_.answer_emit(message);
    // More may follow under this id until the sync. If that never comes, the emit must leave before the child is
    // killed.
    wait_for_more_ends_ = context_.now() + context_.info().hang_timeout / 2;
    next_was_fruitless_ = false;
    pause_ = {};
    return true;
  }

  void take_sync(SpoutOutput& out) {
    outbox_.close();
    in_next_ = false;
    if (owed_syncs_ > 0) --owed_syncs_;
    if (!std::exchange(next_was_fruitless_, false)) return;
    pause_ = std::clamp(2 * pause_, shortest_pause, longest_pause);
    pause_ends_ = context_.now() + pause_;
    out.set_flow(0, Flow::idle);
  }

  void send_news() {
    if (std::exchange(child_is_active_, active_) != active_)
      command(active_ ? R"({"command":"activate"})" : R"({"command":"deactivate"})");
    for (const auto& [encoded_id, part_succeeded] : verdicts_) {
      const std::optional<bool> succeeded = outbox_.judge(encoded_id, part_succeeded);
      if (!succeeded) continue;
      Buffer& to = session_.outgoing();
      to.append(*succeeded ? R"({"command":"ack","id":)" : R"({"command":"fail","id":)");
      const Value id = TupleView(encoded_id)[0];
      id.is(Type::bytes) ? to.append(id.bytes()) : append_json(to, id);
      command("}");
      pause_ends_ = {};
    }
    verdicts_.clear();
  }

  void command(std::string_view json) {
    session_.send(json);
    ++owed_syncs_;
  }

  Context& context_;
  Session session_;
  Outbox outbox_;
  size_t owed_syncs_ = 1;
  std::vector<std::pair<std::string, bool>> verdicts_;  // that the child is yet to hear, by encoded id
  bool active_ = true;
  bool child_is_active_ = true;
  bool in_next_ = false;
  bool next_was_fruitless_ = false;
  Duration pause_{};
  Instant pause_ends_{};
  Instant patience_ends_{};
  Instant wait_for_more_ends_{};
};

const Registration spout_registration({
    .name = "shell",
    .section = Section::spouts,
    .summary = "A spout in any language, as a subprocess that speaks Storm's multilang protocol",
    .options = common_options(),
    .describe =
        [](const Proposal& proposal) {
          return Shape{.role = Role::replaying_spout,
                       .streams = checked_streams(proposal),
                       .inexact_reason = "what it sends again after its own death counts again"};
        },
    .create = construct<ShellSpout>,
    .emits_directly = true,
});

}  // namespace
}  // namespace stormlite::shell
