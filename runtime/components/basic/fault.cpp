#include <random>
#include <thread>

#include <sys/resource.h>

#include "runtime/sdk/fields.hpp"

namespace stormlite {
namespace {

class Fault final : public Bolt {
 public:
  explicit Fault(Context& context) : context_(context) {
    const Options& options = context.info().options;
    random_.seed(options.has("seed") ? options.integer("seed") + context.info().index : std::random_device()());
    if (options.has("match")) match_ = options.text("match");
    if (options.has("fail_while")) fail_while_ = options.path("fail_while");
    if (options.has("batch")) batch_size_ = options.integer("batch");
  }

  void execute(const Input& input, BoltOutput& out) override {
    if (batch_size_ > 0) {
      batch_.push_back({out.hold(), std::string(input.values.encoded())});
      if (batch_.size() >= batch_size_) tick(out);
      return;
    }
    out.emit_tuple(StreamId::first, input.values);
    if (misbehave(input.values) == Verdict::drop) out.hold();
  }

  // A fault in any tuple of a batch is the whole batch's, as it is with real bolts that work in batches.
  void tick(BoltOutput& out) override {
    const std::vector<Kept> batch = std::exchange(batch_, {});
    std::vector<Held> to_ack;
    try {
      for (const Kept& kept : batch) {
        out.emit_anchored({&kept.id, 1}, {TupleView(kept.values)});
        if (misbehave(TupleView(kept.values)) == Verdict::ack) to_ack.push_back(kept.id);
      }
    } catch (const Error& error) {
      for (const Kept& kept : batch) out.fail(kept.id, error.what());
      return;
    }
    for (const Held id : to_ack) out.ack(id);
  }

 private:
  enum class Verdict : uint8_t { ack, drop };
  struct Kept {
    Held id;
    std::string values;
  };

  Verdict misbehave(TupleView tuple) {
    if (match_ && !matches(tuple)) return Verdict::ack;
    if (!fail_while_.empty() && std::filesystem::exists(fail_while_))
      throw Error("failing on purpose while " + fail_while_.string() + " exists");
    if (delay_ > Duration{}) linger();
    if (happens(crash_rate_)) crash();
    if (happens(reject_rate_)) throw Reject("rejected on purpose");
    if (happens(fail_rate_)) throw Error("failed on purpose");
    return happens(drop_rate_) ? Verdict::drop : Verdict::ack;
  }

  bool matches(TupleView tuple) const {
    const Value first = tuple.empty() ? Value() : tuple[0];
    return first.is(Type::integer) ? std::to_string(first.integer()) == *match_ : first == Value(*match_);
  }

  bool happens(double rate) { return rate > 0 && std::bernoulli_distribution(rate)(random_); }

  void linger() {
    const Duration slice = extends_ ? context_.info().message_timeout / 4 : delay_;
    for (Duration left = delay_; left > Duration{}; left -= slice) {
      if (extends_) context_.extend_timeout();
      std::this_thread::sleep_for(std::min(left, slice));
    }
  }

  [[noreturn]] static void crash() {
    const rlimit no_core_dump{};
    setrlimit(RLIMIT_CORE, &no_core_dump);
    std::abort();
  }

  Context& context_;
  const double fail_rate_ = context_.info().options.number("fail_rate");
  const double drop_rate_ = context_.info().options.number("drop_rate");
  const double reject_rate_ = context_.info().options.number("reject_rate");
  const double crash_rate_ = context_.info().options.number("crash_rate");
  const Duration delay_ = context_.info().options.has("delay") ? context_.info().options.duration("delay") : Duration{};
  const bool extends_ = context_.info().options.boolean("extend");
  std::mt19937_64 random_;
  std::optional<std::string> match_;
  std::filesystem::path fail_while_;
  size_t batch_size_ = 0;
  std::vector<Kept> batch_;
};

Shape describe_fault(const Proposal& proposal) {
  Shape shape = pass_on_shape(proposal);
  if (proposal.options.has("batch")) shape.tick = proposal.options.duration("tick");
  return shape;
}

OptionSpec share(const char* name, const char* help) {
  return {.name = name, .kind = OptionKind::number, .help = help, .default_json = "0", .minimum = 0, .maximum = 1};
}

const Registration fault_type({
    .name = "fault",
    .section = Section::bolts,
    .summary = "For drills: passes each tuple on, and then misbehaves as told",
    .options = {share("fail_rate", "The share of tuples that it fails"),
                share("drop_rate", "The share that it never acks, so that they time out"),
                share("reject_rate", "The share that it sends to the dead letters"),
                share("crash_rate", "The share at which it crashes its worker"),
                {.name = "delay", .kind = OptionKind::duration, .help = "How long each tuple takes"},
                {.name = "extend",
                 .kind = OptionKind::boolean,
                 .help = "Extend the timeout during the delay",
                 .default_json = "false"},
                {.name = "match",
                 .kind = OptionKind::text,
                 .help = "It misbehaves only on tuples whose first field is this"},
                {.name = "fail_while", .kind = OptionKind::path, .help = "It fails every tuple while this file exists"},
                {.name = "batch",
                 .kind = OptionKind::integer,
                 .help = "It holds tuples until it has this many or its tick comes. A fault then fails the whole batch",
                 .minimum = 1},
                {.name = "tick",
                 .kind = OptionKind::duration,
                 .help = "How often a batch is flushed",
                 .default_json = "\"1s\"",
                 .minimum = 0.001},
                {.name = "seed", .kind = OptionKind::integer, .help = "Makes its choices repeatable"}},
    .describe = describe_fault,
    .create = construct<Fault>,
});

}  // namespace
}  // namespace stormlite
