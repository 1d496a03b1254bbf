#include "runtime/task/bolt/bolt_task.hpp"

#include "runtime/task/bolt/held_tuples.hpp"
#include "runtime/task/bolt/inbox.hpp"
#include "runtime/task/core/component_context.hpp"
#include "runtime/task/core/router.hpp"
#include "runtime/tuple/builder.hpp"

namespace stormlite {
namespace {

class BoltTask final : public Task, private BoltOutput {
 public:
  using Task::Task;

  void receive(const FrameHeader& header, Frame frame) override {
    if (header.kind == FrameKind::credit) return router_.on_credit(header, frame.body());
    if (header.kind > FrameKind::end) throw_malformed("a plain bolt got a frame that is not for plain bolts");
    inbox_.push(header, std::move(frame));
  }

  void obey(const Command& command) override {
    if (const auto* watch = std::get_if<command::Watch>(&command)) router_.tap().watch(*watch);
  }

  void peer_replaced(WorkerId peer) override {
    inbox_.peer_replaced(peer);
    router_.peer_replaced(peer);
  }

 private:
  // The bundle in hand, which a slice of work can leave half done.
  struct Bundle {
    Reader tuples;
    bool failed = false;
    bool held = false;
    bool traced = false;
  };

  void work() override {
    if (mode() == Mode::starting) return;
    if (!inbox_.empty() || held_.size() > 0) board.occupied_at.set(now());
    acks_.begin_step();
    router_.tap().begin_step();
    try {
      if (context_.tick_is_due()) bolt_->tick(*this);
      while (!inbox_.empty() && execute_front_frame()) inbox_.pop();
      bolt_->poll(*this);
      held_.time_out();
      end_if_done();
    } catch (const Restart&) {
      flush();  // the tuple that it has failed must cost an attempt
      throw;
    }
    flush();
    if (!inbox_.empty() && has_room() && accepting_) wake_at(now());
  }

  void flush() {
    router_.flush();
    acks_.flush();
    board.held.set(held_.size());
  }

  // False if it had to break off.
  bool execute_front_frame() {
    if (!frame_begun_) {
      const Inbox::Arrival& arrival = inbox_.front();
      bundles_.start(arrival.frame.body());
      input_ = {.stream = arrival.header.input, .sender = arrival.header.from};
      frame_begun_ = true;
    }
    for (;;) {
      while (!bundle_.tuples.done()) {
        if (router_.blocked() || !accepting_ || should_yield()) return false;
        input_.values = take_tuple(bundle_.tuples);
        execute();
        if (bundle_.tuples.done()) ack_bundle();
      }
      if (bundles_.done()) break;
      open_bundle();
    }
    frame_begun_ = false;
    return true;
  }

  void open_bundle() {
    bundle_ = {Reader(bundles_.next())};
    if (acks_.is_abandoned(root()) && has_one_root()) bundle_.tuples = Reader();
    if (tracer.on() && !bundle_.tuples.done()) [[unlikely]]
      trace_bundle();
  }

  RootId root() const { return bundles_.anchor().root; }
  bool has_one_root() const { return bundles_.other_anchors().empty(); }

  // A traced bundle is sent on by itself, so that what it emitted and acked can be told from its neighbours' doings.
  void trace_bundle() {
    bundles_.for_each_anchor([&](Anchor anchor) {
      if (!tracer.follows(anchor.root)) return;
      if (!std::exchange(bundle_.traced, true)) flush();
      tracer.note(anchor.root, report::TraceStep::Kind::receive, anchor.edge);
    });
  }

  void execute() {
    executing_ = true;
    input_held_.reset();
    try {
      bolt_->execute(input_, *this);
    } catch (...) {
      Failure failure = failure_from_exception();
      if (input_held_) {
        held_.fail(*input_held_, std::move(failure));
      } else {
        bundle_.failed = true;
        acks_.fail(bundles_.roots(), std::move(failure), &input_);
      }
    }
    executing_ = false;
    board.executed.add(1);
  }

  void ack_bundle() {
    if (has_tracing && bundle_.traced) [[unlikely]]
      router_.flush();
    if (bundle_.failed || root() == RootId::untracked) return;
    bundles_.for_each_anchor([&](Anchor anchor) { acks_.ack(anchor.root, anchor.edge, !bundle_.held); });
    if (has_tracing && bundle_.traced) [[unlikely]]
      acks_.flush();
  }

  void end_if_done() {
    const std::optional<Ending> ending = inbox_.ending();
    if (!ending || router_.ended()) return;
    if (*ending == Ending::finished && !finished_ && has_room()) {
      finished_ = bolt_->finish(*this);
      // It is either waiting for a subprocess, which will wake it, or out of room.
      if (!finished_ && has_room()) wake_at(now() + std::chrono::milliseconds(1));
    }
    // Tracked tuples that it still holds belong to abandoned attempts, but untracked ones are yet to be answered.
    if ((finished_ || *ending == Ending::stopped) && !held_.has_untracked()) router_.end(*ending);
  }

  template <class Tuple>
  void send_anchored(StreamId stream, const Tuple& tuple) {
    const RootId tree = executing_ ? root() : RootId::untracked;
    acks_.add(tree, router_.send(stream, tuple, tree));
  }

  void send_anchored(const Emission& emission, std::span<const RootId> roots) {
    router_.check(emission);
    const std::span<const Edges> made = router_.send(emission, roots);
    if (tracer.on() && std::ranges::any_of(roots, [&](RootId root) { return tracer.follows(root); })) router_.flush();
    for (size_t root = 0; root < roots.size(); ++root) acks_.add(roots[root], made[root]);
  }

  void emit_values(StreamId stream, std::span<const Value> values) override {
    router_.check(stream, values.size());
    if (has_one_root()) [[likely]]
      return send_anchored(stream, LooseTuple(values));
    emit_as({encode(scratch_, values), stream});
  }

  void emit_tuple(StreamId stream, TupleView tuple) override {
    router_.check(stream);
    if (has_one_root()) [[likely]]
      return send_anchored(stream, EncodedTuple(tuple));
    emit_as({tuple, stream});
  }

  void emit_as(const Emission& emission) override {
    send_anchored(emission, executing_ ? bundles_.roots() : std::span<const RootId>());
  }

  void emit_anchored(std::span<const Held> anchors, const Emission& emission) override {
    roots_.clear();
    size_t still_held = 0;
    for (const Held anchor : anchors) still_held += held_.add_roots(anchor, roots_) ? 1 : 0;
    // Unanchored, it would be applied on arrival, and again when its message is replayed.
    if (still_held == 0 && !anchors.empty()) return;
    if (roots_.size() > 1) {
      std::ranges::sort(roots_);
      roots_.erase(std::unique(roots_.begin(), roots_.end()), roots_.end());
    }
    send_anchored(emission, {roots_.data(), roots_.size()});
  }

  Held hold() override {
    if (!executing_) throw Error("hold() was called outside execute()");
    bundle_.held = true;
    if (!input_held_) input_held_ = held_.hold(bundles_.roots(), input_, inbox_.front());
    inbox_.leave_front_untimed();
    return *input_held_;
  }

  void ack(Held tuple) override { held_.ack(tuple); }
  void fail(Held tuple, std::string_view error) override { held_.fail(tuple, {.error = std::string(error)}); }
  void reject(Held tuple, std::string_view error) override {
    held_.fail(tuple, {.kind = Failure::Kind::rejected, .error = std::string(error)});
  }
  void retry_later(Held tuple, Duration after, std::string_view why) override {
    held_.fail(tuple, {.kind = Failure::Kind::retry_later, .error = std::string(why), .retry_after = after});
  }
  void extend(Held tuple) override { held_.extend(tuple); }
  void set_accepting(bool accepting) override { accepting_ = accepting; }
  bool has_room() override { return !router_.blocked(); }

  Inbox inbox_{*this};
  Router router_{*this};
  Acks acks_{*this};
  HeldTuples held_{*this, acks_};

  BundleReader bundles_;
  Bundle bundle_;
  Input input_;
  std::optional<Held> input_held_;
  Roots roots_;
  TupleBuilder scratch_;
  bool frame_begun_ = false;
  bool executing_ = false;
  bool accepting_ = true;
  bool finished_ = false;

  ComponentContext context_{*this, {}, {}};
  std::unique_ptr<Bolt> bolt_ = context_.create<Bolt>();
};

}  // namespace

std::unique_ptr<Task> make_bolt_task(const Site& site, const TaskPlan& plan) {
  return std::make_unique<BoltTask>(site, plan);
}

}  // namespace stormlite
