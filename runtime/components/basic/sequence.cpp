#include <ranges>

#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/spout.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

// Each task emits every n-th number. Tasks get unevenly far, so to resume with another parallelism, they first share
// out what the old tasks had left below the furthest one.
class Sequence final : public Spout {
 public:
  explicit Sequence(Context& context) : payload_(context.info().options.integer("payload_bytes"), 'x') {
    const TaskInfo& info = context.info();
    const auto index = static_cast<int64_t>(info.index);
    const auto tasks = static_cast<int64_t>(info.parallelism);
    if (info.options.has("limit")) limit_ = info.options.integer("limit");
    const std::span<const std::string> saved = context.saved_states();
    if (saved.size() == info.parallelism) {
      strides_ = unpacked<std::vector<Stride>>(saved[info.index]);
      return;
    }
    int64_t furthest = 0;
    for (const std::string& state : saved)
      furthest = std::max(furthest, unpacked<std::vector<Stride>>(state).front().next);
    strides_.push_back({furthest + index, tasks, INT64_MAX});
    for (size_t old = info.index; old < saved.size(); old += info.parallelism)
      for (const Stride& left : unpacked<std::vector<Stride>>(saved[old]))
        strides_.push_back({left.next, left.step, std::min(left.end, furthest)});
  }

  Status next(SpoutOutput& out) override {
    for (Stride& stride : strides_ | std::views::reverse) {
      for (const int64_t end = std::min(stride.end, limit_); stride.next < end; stride.next += stride.step) {
        if (!out.has_room()) return Status::more;
        out.emit(stride.next, payload_);
      }
    }
    return Status::ended;
  }

  std::string save(CheckpointId /*checkpoint*/) override {
    std::erase_if(strides_, [](const Stride& stride) { return stride.next >= stride.end; });
    return packed(strides_);
  }

 private:
  struct Stride {
    int64_t next;
    int64_t step;
    int64_t end;
  };

  std::string payload_;
  int64_t limit_ = INT64_MAX;
  std::vector<Stride> strides_;  // the endless one first, though it is emitted last
};

Shape describe_sequence(const Proposal& proposal) {
  const Options& options = proposal.options;
  Shape shape{.role = Role::spout, .streams = {{std::string(default_stream), {"n", "payload"}}}};
  shape.finite = options.has("limit");
  if (options.has("rate")) shape.rate = options.number("rate");
  return shape;
}

const Registration sequence_type({
    .name = "sequence",
    .section = Section::spouts,
    .summary = "Emits the numbers from 0, as `n`, each with a `payload` of filler text",
    .options = {{.name = "limit",
                 .kind = OptionKind::integer,
                 .help = "How many to emit. Without it, it never ends",
                 .minimum = 0},
                {.name = "rate", .kind = OptionKind::number, .help = "Messages a second, at most", .minimum = 0.001},
                {.name = "payload_bytes",
                 .kind = OptionKind::integer,
                 .help = "The length of the payload",
                 .default_json = "0",
                 .minimum = 0,
                 .maximum = max_tuple_bytes - 16}},
    .describe = describe_sequence,
    .create = construct<Sequence>,
});

}  // namespace
}  // namespace stormlite
