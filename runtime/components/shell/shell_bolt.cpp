#include <charconv>
#include <set>

#include <fmt/core.h>

#include "runtime/components/process/tick_schedule.hpp"
#include "runtime/components/shell/backlog.hpp"
#include "runtime/components/shell/handshake.hpp"
#include "runtime/components/shell/session.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::shell {
namespace {

using namespace std::chrono_literals;

// Our own tuples have negative ids, which the child may ack and anchor to, to no effect.
constexpr std::string_view heartbeat = R"({"id":"-1","comp":null,"stream":"__heartbeat","task":-1,"tuple":[]})";

constexpr Duration longest_rest = 10ms;

class ShellBolt final : public Bolt {
 public:
  explicit ShellBolt(Context& context) : context_(context), info_(context.info()), session_(context, heartbeat) {
    backlog_.heartbeat_sent();
    for (const InputStream& input : info_.inputs)
      addresses_.push_back(
          fmt::format(R"(","comp":{},"stream":{},"task":)", to_json(input.component), to_json(input.name)));
  }

  void execute(const Input& input, BoltOutput& out) override {
    const Held tuple = out.hold();
    Buffer& to = session_.outgoing();
    to.append(R"({"id":")");
    append_json(to, number_of(tuple));
    to.append(addresses_[input.stream]);
    append_json(to, number_of(input.sender));
    to.append(R"(,"tuple":)");
    append_json(to, Value::of_list(input.values));
    session_.send("}");
    backlog_.sent(tuple);
    if (is_full()) out.set_accepting(false);
  }

  void tick(BoltOutput& /*out*/) override {
    if (ticks_.is_early(context_.now()) && (backlog_.unread() > 0 || backlog_.awaits_heartbeat())) {
      // Its answer will show whether the child is keeping them.
      if (!backlog_.awaits_heartbeat()) send_heartbeat();
      return;
    }
    if (session_.is_held_up() || is_clogged()) return;
    session_.send(fmt::format(R"({{"id":"{}","comp":"__system","stream":"__tick","task":-1,"tuple":[{}]}})", --tick_id_,
                              to_json(in_seconds(*tick_of(info_.options)))));
  }

  void poll(BoltOutput& out) override {
    ticks_.start(context_.now());
    backlog_.adapt(context_.now());
    session_.exchange();
    const bool has_spoken = session_.peek() != nullptr;
    while (const Message* message = session_.peek()) {
      if (message->kind == Message::Kind::emit && !out.has_room()) break;
      handle(*message, out);
      session_.pop();
    }
    if (has_spoken) session_.rest(std::min<Duration>(longest_rest, backlog_.work_ahead() / 4));
    if (next_heartbeat_ <= context_.now() || (backlog_.is_full() && !backlog_.awaits_heartbeat())) send_heartbeat();
    if (next_extension_ <= context_.now()) extend_waiting_tuples(out);
    context_.wake_at(backlog_.is_empty() ? next_heartbeat_ : std::min(next_heartbeat_, next_extension_));
    session_.end_turn(backlog_.awaits_heartbeat());
    out.set_accepting(!is_full());
  }

  // What the child emits after its last ack comes before its answer to a heartbeat.
  bool finish(BoltOutput& /*out*/) override {
    if (!finishing_) {
      finishing_ = send_heartbeat();
      context_.wake_at(context_.now());
    }
    return finishing_ && !backlog_.awaits_heartbeat();
  }

 private:
  bool is_clogged() const { return session_.unsent() > pipe_bytes; }
  bool is_full() const { return backlog_.is_full() || is_clogged() || session_.is_held_up(); }

  void handle(const Message& message, BoltOutput& out) {
    if (message.kind == Message::Kind::emit) return emit(message, out);
    // pystorm follows an error with a sync that nobody asked for.
    if (message.kind == Message::Kind::sync && !session_.follows_error()) backlog_.heartbeat_answered(context_.now());
    if (message.kind != Message::Kind::ack && message.kind != Message::Kind::fail) return;

    const std::optional<Held> tuple = tuple_named(message.id);
    if (!tuple || failed_by_us_.erase(*tuple) > 0) return;
    backlog_.answered(*tuple, context_.now());
    if (message.kind == Message::Kind::ack)
      out.ack(*tuple);
    else
      out.fail(*tuple, session_.last_error().empty() ? "its subprocess failed the tuple" : session_.last_error());
  }

  void emit(const Message& message, BoltOutput& out) {
    anchors_.clear();
    if (message.anchors.is(Type::list))
      for (const Value id : message.anchors.items()) add_anchor(id);
    else if (!message.anchors.is(Type::null))
      add_anchor(message.anchors);
    const bool anchored = !anchors_.empty();
    std::erase_if(anchors_, [&](Held anchor) { return failed_by_us_.contains(anchor); });
    try {
      if (!anchored || !anchors_.empty()) out.emit_anchored(anchors_, session_.emission_of(message));
    } catch (const Error& mistake) {
      // With no anchor to fail, only a restart keeps the input from being acked as if all were well.
      if (!anchored) throw Restart(mistake.what());
      if (!info_.tracked) throw Fatal(mistake.what());
      for (const Held anchor : anchors_) fail_for_mistake(anchor, mistake, out);
    }
    session_.answer_emit(message);
  }

  void fail_for_mistake(Held tuple, const Error& mistake, BoltOutput& out) {
    constexpr size_t most_remembered = 100'000;
    backlog_.answered(tuple, context_.now());
    out.fail(tuple, mistake.what());
    failed_by_us_.insert(tuple);
    if (failed_by_us_.size() > most_remembered) failed_by_us_.erase(failed_by_us_.begin());
  }

  void add_anchor(Value id) {
    if (const std::optional<Held> tuple = tuple_named(id)) anchors_.push_back(*tuple);
  }

  std::optional<Held> tuple_named(Value id) const {
    int64_t number = id.is(Type::integer) ? id.integer() : 0;
    if (id.is(Type::text)) std::from_chars(id.text().begin(), id.text().end(), number);
    if (number == 0)
      throw Restart(fmt::format("the subprocess of \"{}\" named {}, which is not the id of a tuple that it was sent",
                                info_.component, preview(id)));
    return number < 0 ? std::nullopt : std::optional(static_cast<Held>(number));
  }

  bool send_heartbeat() {
    next_heartbeat_ = context_.now() + std::min<Duration>(1s, info_.hang_timeout / 4);
    if (session_.is_held_up()) return false;
    backlog_.heartbeat_sent();
    session_.send(heartbeat);
    return true;
  }

  // A child that makes no progress at all is caught by hang_timeout.
  void extend_waiting_tuples(BoltOutput& out) {
    next_extension_ = context_.now() + info_.message_timeout / 16;
    const auto extend = [&](Held tuple) { out.extend(tuple); };
    backlog_.forget_kept_before(context_.now() - info_.message_timeout);
    if (session_.is_held_up())
      backlog_.for_each_unanswered(context_.now(), extend);
    else
      backlog_.for_each_queued(extend);
  }

  Context& context_;
  const TaskInfo& info_;
  Session session_;
  Backlog backlog_;
  TickSchedule ticks_{tick_of(info_.options).value_or(Duration{})};
  std::vector<std::string> addresses_;  // for each input, what its tuples have between their id and their task
  std::vector<Held> anchors_;
  std::set<Held> failed_by_us_;  // the child does not know, and will go on to ack them
  Instant next_heartbeat_{};
  Instant next_extension_{};
  int64_t tick_id_ = -1;
  bool finishing_ = false;
};

std::vector<OptionSpec> bolt_options() {
  std::vector<OptionSpec> options = common_options();
  options.push_back(
      {.name = "tick", .kind = OptionKind::duration, .help = "How often it gets a tick tuple", .minimum = 0.001});
  return options;
}

const Registration bolt_registration({
    .name = "shell",
    .section = Section::bolts,
    .summary = "A bolt in any language, as a subprocess that speaks Storm's multilang protocol",
    .options = bolt_options(),
    .describe =
        [](const Proposal& proposal) {
          return Shape{.streams = checked_streams(proposal), .tick = tick_of(proposal.options)};
        },
    .create = construct<ShellBolt>,
    .emits_directly = true,
});

}  // namespace
}  // namespace stormlite::shell
