// A generator function or a Spout. The child reads a little ahead, but each message carries its own position, so what
// is saved is always the position after the last message emitted.
#include <fmt/core.h>

#include "runtime/components/python/components.hpp"
#include "runtime/sdk/spout.hpp"
#include "runtime/sdk/state_format.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite::python {
namespace {

using namespace std::chrono_literals;

// An idle generator is asked again after a pause that doubles between these.
constexpr Duration shortest_pause = 1ms;
constexpr Duration longest_pause = 100ms;

constexpr StateFormat state_format{.version = 1};

struct Progress {
  std::string position;  // pickled
  // A generator that takes no position starts again, and what it gave before is passed over. These show that it does
  // give the same again.
  uint64_t messages = 0;
  uint64_t first_hash = 0;
  uint64_t hash = 0;
};

class PythonSpout final : public Spout {
 public:
  explicit PythonSpout(Context& context) : context_(context), python_(context, true) {
    const TaskInfo& info = context.info();
    if (!context.saved_states().empty()) saved_ = state_format.read<Progress>(context.saved_states()[info.index]);
    if (python_.traits().takes_position) {
      progress_ = saved_;
    } else if (!saved_.position.empty()) {
      throw Error("it has a saved position, but its generator no longer takes one; start again with --fresh");
    }
    // With a rate, little is read ahead, so that it is still fresh when it is emitted.
    if (info.options.has("rate"))
      read_ahead_ = std::clamp<double>(info.options.number("rate") / info.parallelism / 20, 1, batch_rows);
    python_.call("open", Value::of_bytes(progress_.position));
  }

  Status next(SpoutOutput& out) override {
    while (out.has_room()) {
      if (unread_.done() && !take_arrivals()) return run_dry(out);
      out.set_flow(0, Flow::active);
      emit_next(out);
    }
    return Status::more;
  }

  void poll(SpoutOutput& /*out*/) override {
    if (verdicts_.encoded_size() > 0) {
      python_.ask("decided", Value::of_list(verdicts_.view()));
      verdicts_.clear();
      ++unheard_verdicts_;
    }
    python_.exchange(false);
    while (const std::optional<Record> record = python_.next()) {
      try {
        record == Record::reply ? on_reply(python_.reader().value()) : queue_message(*record);
      } catch (const Unfit& unfit) {
        throw Fatal(unfit.what());
      }
      if (std::exchange(waiting_, false)) context_.wake_at(context_.now());
    }
  }

  std::string save(CheckpointId /*checkpoint*/) override {
    return state_format.write(is_catching_up() ? saved_ : progress_);
  }
  void ack(Value id) override { tell(true, id); }
  void fail(Value id) override { tell(false, id); }
  bool settled() const override { return verdicts_.encoded_size() == 0 && unheard_verdicts_ == 0; }

 private:
  void tell(bool succeeded, Value id) {
    if (!python_.traits().hears_acks && !python_.traits().hears_fails) return;
    if (verdicts_.encoded_size() == 0) context_.wake_at(context_.now());
    verdicts_.open_list();
    verdicts_.add(succeeded);
    verdicts_.add(id);
    verdicts_.close();
  }

  void on_reply(Value reply) {
    if (reply.is(Type::null)) {
      --unheard_verdicts_;
      return;
    }
    reading_ = false;
    ended_ = reply == Value("ended");
    idle_ = reply == Value("idle");
    next_read_ = idle_ ? context_.now() + pause_ : Instant();
    pause_ = std::min(2 * pause_, longest_pause);
  }

  // A queued message is a list: its position, its id, then the stream and the encoded values of each row.
  void queue_message(Record record) {
    MarshalReader& reader = python_.reader();
    const auto queue_row = [&](size_t stream) {
      arrivals_.add(stream);
      arrivals_.add(Value::of_bytes(python_.row(stream).encoded()));
    };
    arrivals_.open_list();
    if (record == Record::row) {
      arrivals_.add(Value::of_bytes({}));
      arrivals_.add({});
      queue_row(0);
    } else {
      if (record != Record::message) python_.throw_out_of_turn();
      reader.count();
      arrivals_.add(Value::of_bytes(reader.bytes()));
      arrivals_.add(reader.value());
      for (size_t left = reader.count(); left > 0; --left) {
        reader.count();
        queue_row(reader.integer());
      }
    }
    arrivals_.close();
    pause_ = shortest_pause;
  }

  // The child fills one queue while the other is emitted.
  bool take_arrivals() {
    std::swap(queue_, arrivals_);
    arrivals_.clear();
    unread_ = Reader(queue_.view().encoded());
    if (!reading_ && !ended_ && context_.now() >= next_read_) {
      reading_ = true;
      idle_ = idle_ && unread_.done();
      python_.ask("read", read_ahead_);
      context_.wake_at(context_.now());
    }
    return !unread_.done();
  }

  Status run_dry(SpoutOutput& out) {
    if (ended_) {
      if (is_catching_up()) throw_changed();
      return Status::ended;
    }
    if (idle_) out.set_flow(0, Flow::idle);
    if (!reading_) context_.wake_at(next_read_);
    waiting_ = true;
    return Status::waiting;
  }

  void emit_next(SpoutOutput& out) {
    Reader message(Value::decode(unread_).content());
    const std::string_view position = Value::decode(message).bytes();
    const Value id = Value::decode(message);
    if (!python_.traits().takes_position && was_emitted_before(message.rest())) return;
    // A lone tuple is a message by itself, and cheaper so.
    const bool is_lone = id.is(Type::null) && TupleView(message.rest()).size() == 2;
    if (!is_lone) out.begin_message(id);
    while (!message.done()) {
      const auto stream = static_cast<StreamId>(Value::decode(message).integer());
      out.emit_tuple(stream, TupleView(Value::decode(message).bytes()));
    }
    if (!is_lone) out.end_message();
    if (!position.empty()) progress_.position = position;
  }

  bool is_catching_up() const { return progress_.messages < saved_.messages; }

  bool was_emitted_before(std::string_view rows) {
    const bool repeated = is_catching_up();
    progress_.hash = hash_bytes(rows, progress_.hash);
    if (++progress_.messages == 1) progress_.first_hash = progress_.hash;
    if (repeated && (progress_.first_hash != saved_.first_hash || (!is_catching_up() && progress_.hash != saved_.hash)))
      throw_changed();
    return repeated;
  }

  [[noreturn]] void throw_changed() const {
    throw Fatal(fmt::format(
        "cannot resume, because the generator no longer begins with the {} messages that it gave before. Give it a "
        "`position` parameter, which a live source may ignore, or start again with --fresh",
        saved_.messages));
  }

  Context& context_;
  Interpreter python_;
  Progress saved_;
  Progress progress_;
  size_t read_ahead_ = 2 * batch_rows;

  TupleBuilder arrivals_;
  TupleBuilder queue_;
  Reader unread_;
  bool reading_ = false;  // the child has yet to answer a "read"
  bool waiting_ = false;  // next() wants a turn when it does
  bool idle_ = false;
  bool ended_ = false;
  Instant next_read_{};
  Duration pause_ = shortest_pause;

  TupleBuilder verdicts_;
  size_t unheard_verdicts_ = 0;  // commands, not messages
};

}  // namespace

std::unique_ptr<Component> make_spout(Context& context) { return std::make_unique<PythonSpout>(context); }

}  // namespace stormlite::python
