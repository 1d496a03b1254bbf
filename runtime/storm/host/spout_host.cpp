// Storm tracks each tuple of a spout by itself, and leaves replaying to the spout. So a message is kept here as its
// parts, one for each tuple, and the component hears of it once all of them are decided.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "runtime/sdk/spout.hpp"
#include "runtime/storm/host/hosts.hpp"
#include "runtime/task/core/pacer.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::storm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t most_messages_a_command = 100;
// How long a command waits for a subprocess's answer. Storm sleeps for as long after a `next` that gives nothing.
constexpr Duration patience = 1ms;
constexpr Duration closing_grace = 1s;
// The wait before a replay doubles from the first to the second.
constexpr Duration shortest_backoff = 10ms;
constexpr Duration longest_backoff = 10s;

class SpoutHost final : private HostOutput<SpoutOutput> {
 public:
  explicit SpoutHost(HostContext& context) : context_(context), parent_(context.parent()) {
    if (shape().rate) pacer_.emplace(*shape().rate / context.info().parallelism);
  }
  virtual ~SpoutHost() = default;

  // A spout may speak only between a command and its sync, so the component is called only then.
  void run() {
    spout_ = context_.create<Spout>();
    while (!parent_.has_left()) {
      context_.wait(never, true);
      if (!parent_.has_request()) continue;
      obey(parent_.take_request());
      parent_.pass_on_printed_text();
      parent_.send(R"({"command":"sync"})");
      parent_.flush();
    }
    const Instant deadline = Clock::now() + closing_grace;
    while (!spout_->settled() && context_.now() < deadline) {
      context_.wait(deadline, false);
      spout_->poll(*this);
    }
  }

 private:
  struct Message {
    std::string id;        // the component's, encoded
    size_t undecided = 1;  // its parts, and one more until it has ended
    bool succeeded = true;
  };
  struct Part {
    std::shared_ptr<Message> message;
    std::string values;
    StreamId stream;
    std::optional<TaskId> direct_to;
    Duration backoff = shortest_backoff;
  };

  const Shape& shape() const { return context_.assignment().component().shape; }

  void obey(const Request& request) {
    const std::string_view command = request.command.text();
    if (command == "next") return next();
    if (command == "ack" || command == "fail") judge(std::string(request.id.text()), command == "ack");
    if (command.ends_with("activate") && std::exchange(active_, command == "activate") != (command == "activate"))
      spout_->set_active(active_);
    poll();
  }

  void poll() {
    for (const std::shared_ptr<Message>& message : std::exchange(decided_, {})) {
      const Value id = TupleView(message->id)[0];
      if (!id.is(Type::null)) message->succeeded ? spout_->ack(id) : spout_->fail(id);
    }
    spout_->poll(*this);
  }

  void next() {
    while (!replays_.empty() && replays_.begin()->first <= context_.now())
      send(std::move(replays_.extract(replays_.begin()).mapped()));
    room_ = std::min<uint64_t>(most_messages_a_command, pacer_ ? pacer_->allowance(context_.now()) : UINT64_MAX);
    const MessageNumber first = next_number_;
    for (const Instant deadline = context_.now() + patience;; context_.wait(deadline, false)) {
      poll();
      if (!ended_ && has_room()) ended_ = spout_->next(*this) == Spout::Status::ended;
      if (next_number_ > first || ended_ || !has_room() || context_.now() >= deadline) break;
    }
    room_ = 0;
  }

  void judge(const std::string& id, bool succeeded) {
    auto entry = in_flight_.extract(id);
    if (entry.empty()) return;
    Part& part = entry.mapped();
    if (succeeded || shape().role == Role::replaying_spout) return settle(part.message, succeeded);
    const Duration wait = std::exchange(part.backoff, std::min(2 * part.backoff, longest_backoff));
    replays_.emplace(context_.now() + wait, std::move(part));
  }

  void settle(const std::shared_ptr<Message>& message, bool succeeded) {
    message->succeeded &= succeeded;
    if (--message->undecided == 0) decided_.push_back(message);
  }

  // Ids are text, which comes back from Java as it went.
  void send(Part part, std::vector<TaskId>* receivers = nullptr) {
    const std::string id = std::to_string(++last_part_);
    context_.emit({TupleView(part.values), part.stream, part.direct_to, receivers}, fmt::format(R"("id":"{}",)", id));
    in_flight_.emplace(id, std::move(part));
  }

  void emit_as(const Emission& emission) override {
    context_.check(emission);
    const bool is_alone = open_ == nullptr;
    if (is_alone) begin_message({});
    if (context_.info().tracked) {
      ++open_->undecided;
      send({open_, std::string(emission.values.encoded()), emission.stream, emission.direct_to}, emission.receivers);
    } else {
      emit_untracked(emission);
    }
    if (is_alone) end_message();
  }

  void begin_message(Value id) override { open_ = std::make_shared<Message>(Message{TupleBuilder{id}.str()}); }

  void end_message() override {
    settle(std::exchange(open_, nullptr), true);
    count_message();
  }

  void emit_untracked(const Emission& emission) override {
    context_.emit(emission, "");
    if (open_ == nullptr) count_message();
  }

  void reject(std::string_view record, std::string_view place, std::string_view error) override {
    context_.dead_letter(fmt::format("{}: {}", place, error), to_json(record), "");
    count_message();
  }

  void count_message() {
    ++next_number_;
    if (room_ > 0) --room_;
    if (pacer_) pacer_->spend(1);
  }

  // Storm's own count of what is pending leaves out what waits here for its replay.
  bool has_room() override {
    return room_ > 0 && in_flight_.size() + replays_.size() < context_.assignment().max_pending;
  }
  MessageNumber next_number() const override { return next_number_; }
  void set_place(std::string_view /*prefix*/, uint64_t /*position*/) override {}
  void set_partition(uint32_t /*partition*/) override {}
  void set_flow(uint32_t /*partition*/, Flow /*flow*/) override {}

  HostContext& context_;
  Parent& parent_;
  std::optional<Pacer> pacer_;
  std::shared_ptr<Message> open_;
  std::map<std::string, Part> in_flight_;  // by the id that Storm knows
  std::multimap<Instant, Part> replays_;
  std::vector<std::shared_ptr<Message>> decided_;
  MessageNumber next_number_ = 0;
  uint64_t last_part_ = 0;
  uint64_t room_ = 0;
  bool active_ = true;
  bool ended_ = false;
  std::unique_ptr<Spout> spout_;
};

}  // namespace

void host_spout(HostContext& context) { SpoutHost(context).run(); }

}  // namespace stormlite::storm
