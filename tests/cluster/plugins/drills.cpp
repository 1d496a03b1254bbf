// A plugin of each role, and one that goes wrong on request.
#include <csignal>

#include <sys/socket.h>

#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/file.hpp"
#include "runtime/sdk/state_table.hpp"

namespace {

using namespace stormlite;

// Past a sanitizer's handler, which would report it as a finding.
void crash() {
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
}

class Numbers final : public Spout {
 public:
  explicit Numbers(Context& context)
      : next_(context.saved_states().empty() ? 0 : unpacked<int64_t>(context.saved_states()[0])),
        end_(context.info().options.integer("limit")) {}

  Status next(SpoutOutput& out) override {
    for (; next_ < end_ && out.has_room(); ++next_) out.emit(next_ % 3, next_);
    return next_ == end_ ? Status::ended : Status::more;
  }
  std::string save(CheckpointId /*checkpoint*/) override { return packed(next_); }

 private:
  int64_t next_;
  int64_t end_;
};

class Sum final : public CommittingBolt {
 public:
  explicit Sum(Context& context) : sums_(context, "sums", 1) {}

  void apply(const Input& input, Origin /*origin*/, CommitOutput& /*out*/) override {
    sums_.update(TupleBuilder{input.values[0]}.view()) += input.values[1].integer();
  }
  bool finish(CommitOutput& out) override {
    for (size_t slot = 0; slot < sums_.slot_count(); ++slot) {
      if (const auto* entry = sums_.at_slot(slot)) {
        out.emit(entry->key()[0], entry->value());
        sums_.erase(*entry);
      }
    }
    return true;
  }

 private:
  StateTable<int64_t> sums_;
};

class Fragile final : public Bolt {
 public:
  explicit Fragile(Context& context) {
    if (context.info().options.text("breaks") == "constructor") throw Error("no licence key");
  }

  void execute(const Input& input, BoltOutput& out) override {
    if (input.values[1] == Value(13)) crash();
    if (input.values[1] == Value(17)) throw Reject("seventeen");
    out.emit_tuple(StreamId::first, input.values);
  }
};

// Once, puts a file's bytes on each of its worker's links, as a bug that scribbles on a frame would.
class Garbler final : public Bolt {
 public:
  explicit Garbler(Context& context) : bytes_(context.info().options.path("bytes")) {}

  void execute(const Input& input, BoltOutput& out) override {
    out.emit_tuple(StreamId::first, input.values);
    const std::optional<File> file = File::open_if_present(bytes_);
    if (!file) return;
    std::filesystem::remove(bytes_);
    const std::string bytes = file->read_all();
    for (int fd = 0; fd < 256; ++fd) {
      sockaddr peer{};
      socklen_t size = sizeof peer;
      if (getpeername(fd, &peer, &size) == 0 && peer.sa_family == AF_INET) send(fd, bytes.data(), bytes.size(), 0);
    }
  }

 private:
  std::filesystem::path bytes_;
};

const std::vector<Stream> key_and_number{{"default", {"key", "n"}}};

const Registration numbers({
    .name = "numbers",
    .section = Section::spouts,
    .options = {{.name = "limit", .kind = OptionKind::integer, .required = true}, {"rate", OptionKind::number}},
    .describe =
        [](const Proposal& proposal) {
          Shape shape{.role = Role::spout, .streams = key_and_number, .finite = true};
          if (proposal.options.has("rate")) shape.rate = proposal.options.number("rate");
          return shape;
        },
    .create = construct<Numbers>,
});

// Named like a built-in type, with which it must not clash.
const Registration sum({
    .name = "count",
    .section = Section::bolts,
    .describe =
        [](const Proposal&) {
          return Shape{.role = Role::committing_bolt, .streams = key_and_number, .keys = {{"key"}}};
        },
    .create = construct<Sum>,
});

const Registration garbler({
    .name = "garbler",
    .section = Section::bolts,
    .options = {{.name = "bytes", .kind = OptionKind::path, .required = true}},
    .describe = [](const Proposal&) { return Shape{.streams = key_and_number}; },
    .create = construct<Garbler>,
});

const Registration fragile({
    .name = "fragile",
    .section = Section::bolts,
    .options = {{.name = "breaks", .kind = OptionKind::text, .default_json = R"("execute")"}},
    .describe =
        [](const Proposal& proposal) {
          const std::string breaks = proposal.options.text("breaks");
          if (breaks == "describe") crash();
          if (breaks == "never") proposal.mistake("breaks", "everything breaks");
          return Shape{.streams = key_and_number};
        },
    .create = construct<Fragile>,
});

}  // namespace
