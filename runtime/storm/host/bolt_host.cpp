#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "runtime/sdk/bolt.hpp"
#include "runtime/storm/host/hosts.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::storm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Acks leave at least this often, however many tuples are waiting.
constexpr Duration longest_turn = 10ms;

class BoltHost final : private HostOutput<BoltOutput> {
 public:
  explicit BoltHost(HostContext& context) : context_(context), parent_(context.parent()), info_(context.info()) {}
  virtual ~BoltHost() = default;

  void run() {
    const std::unique_ptr<Bolt> bolt = context_.create<Bolt>();
    const std::optional<Duration>& tick = context_.assignment().component().shape.tick;
    Instant next_tick = tick ? Clock::now() + *tick : never;
    while (!parent_.has_left()) {
      context_.wait(std::min(next_tick, next_sweep_), accepting_);
      if (next_tick <= context_.now()) {
        next_tick = context_.now() + *tick;
        bolt->tick(*this);
      }
      while (accepting_ && parent_.has_request()) {
        handle(parent_.take_request(), *bolt);
        if (Clock::now() - context_.now() > longest_turn) break;
      }
      bolt->poll(*this);
      if (next_sweep_ <= context_.now()) fail_overdue();
      context_.extend_timeout();
      context_.flush();
    }
  }

 private:
  struct Tuple {
    std::string id;  // the parent's, as JSON
    size_t input;
    std::string values;
    Instant fails_at;
    std::string retry_reason;  // set once the bolt has given it back
  };

  void handle(const Request& request, Bolt& bolt) {
    if (request.stream == Value("__heartbeat")) return parent_.send(R"({"command":"sync"})");
    const std::string id = to_json(request.id);
    if (!request.flaw.empty()) return give_up(id, "its input cannot be read: " + request.flaw, to_json(request.tuple));
    // Ticks are made here, since Storm's come in whole seconds.
    if (request.component == Value("__system")) return answer("ack", id);
    const auto input = std::ranges::find_if(info_.inputs, [&](const InputStream& each) {
      return request.component == Value(each.component) && request.stream == Value(each.name);
    });
    if (input == info_.inputs.end() || request.tuple.items().size() != input->fields.size())
      throw Error(fmt::format("\"{}\" has no input that fits the tuple {} from {}; export the topology again",
                              info_.component, preview(request.tuple), preview(request.component)));
    execute(id,
            {request.tuple.items(), static_cast<size_t>(input - info_.inputs.begin()), TaskId(request.task.integer())},
            bolt);
  }

  void execute(const std::string& id, const Input& input, Bolt& bolt) {
    const Held tuple{++last_number_};
    open_.emplace_hint(open_.end(), tuple, Tuple{id, input.stream, std::string(input.values.encoded())});
    extend(tuple);
    executing_ = tuple;
    is_held_ = false;
    try {
      bolt.execute(input, *this);
      if (!is_held_) ack(tuple);
    } catch (const Fatal&) {
      throw;
    } catch (const Restart&) {
      throw;
    } catch (const Reject& error) {
      reject(tuple, error.what());
    } catch (const RetryLater& error) {
      retry_later(tuple, error.after, error.what());
    } catch (const std::exception& error) {
      fail(tuple, error.what());
    }
    executing_.reset();
  }

  // Storm's worker ends at any use of a tuple that was answered, so those are not found.
  Tuple* find(Held tuple) {
    const auto found = open_.find(tuple);
    return found != open_.end() && found->second.retry_reason.empty() ? &found->second : nullptr;
  }

  void answer(std::string_view command, std::string_view id) {
    parent_.send(fmt::format(R"({{"command":"{}","id":{}}})", command, id));
  }

  // Failing it would have it replayed for ever.
  void give_up(const std::string& id, std::string_view error, std::string_view record_json) {
    context_.dead_letter(error, record_json, fmt::format(R"("anchors":[{}],)", id));
    answer("ack", id);
  }

  // Storm's ShellBolt keeps each tuple until it is answered, even after its message has timed out.
  void fail_overdue() {
    next_sweep_ = never;
    std::erase_if(open_, [&](const auto& entry) {
      const Tuple& tuple = entry.second;
      if (tuple.fails_at > context_.now()) {
        next_sweep_ = std::min(next_sweep_, std::max(tuple.fails_at, context_.now() + longest_turn));
        return false;
      }
      parent_.report_error(tuple.retry_reason.empty() ? "it held a tuple for the whole timeout" : tuple.retry_reason);
      answer("fail", tuple.id);
      return true;
    });
  }

  void fail_after(Tuple& tuple, Duration time) {
    tuple.fails_at = context_.now() + time;
    next_sweep_ = std::min(next_sweep_, tuple.fails_at);
  }

  void emit_as(const Emission& emission) override {
    emit_anchored(executing_ ? std::span(&*executing_, 1) : std::span<Held>(), emission);
  }

  void emit_anchored(std::span<const Held> anchors, const Emission& emission) override {
    tracking_ = R"("anchors":[)";
    for (const Held anchor : anchors)
      if (const Tuple* tuple = find(anchor)) tracking_.append(tracking_.ends_with('[') ? "" : ",").append(tuple->id);
    // Its messages have failed, and will give it again.
    if (!anchors.empty() && tracking_.ends_with('[')) return;
    context_.emit(emission, tracking_.append("],"));
  }

  Held hold() override {
    if (!executing_) throw Error("hold() was called outside execute()");
    is_held_ = true;
    return *executing_;
  }

  void ack(Held held) override {
    if (const Tuple* tuple = find(held)) {
      answer("ack", tuple->id);
      open_.erase(held);
    }
  }

  void fail(Held held, std::string_view error) override {
    if (const Tuple* tuple = find(held)) {
      parent_.report_error(error);
      answer("fail", tuple->id);
      open_.erase(held);
    }
  }

  void reject(Held held, std::string_view error) override {
    if (const Tuple* tuple = find(held)) {
      Buffer record;
      append_json_object(record, info_.inputs[tuple->input].fields, TupleView(tuple->values));
      give_up(tuple->id, error, record.view());
      open_.erase(held);
    }
  }

  // A spout on Storm replays when it likes, so the wait comes before the fail.
  void retry_later(Held held, Duration after, std::string_view why) override {
    if (Tuple* tuple = find(held)) {
      tuple->retry_reason = fmt::format("to be tried again: {}", why);
      fail_after(*tuple, std::min(after, info_.message_timeout));
    }
  }

  void extend(Held held) override {
    if (Tuple* tuple = find(held)) fail_after(*tuple, info_.message_timeout);
  }

  void set_accepting(bool accepting) override { accepting_ = accepting; }
  // Back-pressure is a write that blocks.
  bool has_room() override { return true; }

  HostContext& context_;
  Parent& parent_;
  const TaskInfo& info_;
  std::map<Held, Tuple> open_;
  uint64_t last_number_ = 0;
  std::optional<Held> executing_;
  bool is_held_ = false;
  bool accepting_ = true;
  Instant next_sweep_ = never;
  std::string tracking_;
};

}  // namespace

void host_bolt(HostContext& context) { BoltHost(context).run(); }

}  // namespace stormlite::storm
