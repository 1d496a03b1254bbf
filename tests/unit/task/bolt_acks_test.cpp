// A real bolt task between scripted edges and a real ledger.
#include "runtime/acking/ledger.hpp"
#include "runtime/sdk/bolt.hpp"
#include "runtime/task/core/updates.hpp"
#include "runtime/task/host.hpp"
#include "runtime/task/protocol/bundles.hpp"
#include "runtime/task/protocol/tuples.hpp"
#include "runtime/topology/load.hpp"
#include "runtime/tuple/builder.hpp"
#include "tests/catch.hpp"
#include "tests/stub_environment.hpp"

namespace stormlite {
namespace {

std::function<void(const Input&, BoltOutput&)> script;

struct Scripted final : Bolt {
  explicit Scripted(Context& /*context*/) {}
  void execute(const Input& input, BoltOutput& out) override { script(input, out); }
};

const Registration scripted_types[] = {
    Registration(
        {"numbers", Section::spouts, "", {}, [](const Proposal&) { return Shape{Role::spout, {{"default", {"n"}}}}; }}),
    Registration({"scripted",
                  Section::bolts,
                  "",
                  {},
                  [](const Proposal&) { return Shape{.streams = {{"default", {"n"}}}}; },
                  construct<Scripted>})};

// Hosts task 2, which hears task 1 and sends each tuple to both 3 and 4.
class Bench : public StubEnvironment {
 public:
  Bench() {
    host_.obey(command::Begin{});
    host_.obey(command::SetMode{Mode::running});
  }

  void give(Serial serial, Edges edge) {
    const TupleBuilder tuple{7};
    BundleWriter bundles;
    bundles.start_run({root_of(TaskId{1}, serial), edge});
    bundles.add(root_of(TaskId{1}, serial), EncodedTuple(tuple.view()));
    give_frame(FrameKind::tuples, bundles.frame.view());
  }

  void give_frame(FrameKind kind, std::string_view body, TaskId from = TaskId{1}) {
    auto frame = std::make_shared<Buffer>();
    frame->put(FrameHeader{static_cast<uint32_t>(sizeof(FrameHeader) + body.size()), kind, from, TaskId{2}, 0});
    frame->append(body);
    host_.receive(WorkerId{0}, {frame, frame->view()});
    host_.turn();
  }

  Ledger ledger;
  std::map<Serial, std::vector<Edges>> emitted;
  std::vector<std::string> mistakes;

 private:
  void send(WorkerId /*to*/, Frame frame) override {
    if (frame.header().kind == FrameKind::acks)
      for_each_update(frame.body(), [&](RootId first, uint64_t count, Edges edges) {
        ledger.update({serial_of(first), count}, edges);
      });
    BundleReader bundles;
    for (bundles.start(frame.body()); frame.header().kind == FrameKind::tuples && !bundles.done();) {
      bundles.next();
      bundles.for_each_anchor([&](Anchor anchor) { emitted[serial_of(anchor.root)].push_back(anchor.edge); });
    }
  }
  void report(Report report) override {
    if (const auto* event = std::get_if<report::Event>(&report)) mistakes.push_back(event->text);
  }
  Instant now() override { return Instant(std::chrono::hours(1)); }
  EdgeIds::Draw edge_ids(TaskId /*task*/) override { return EdgeIds::random(++seeds_); }

  uint64_t seeds_ = 0;
  Topology topology_ = parse_topology(R"({"name": "t", "spouts": {"in": {"type": "numbers"}}, "bolts": {
    "tested": {"type": "scripted", "inputs": ["in"]},
    "next": {"type": "scripted", "parallelism": 2, "inputs": [{"from": "tested", "grouping": "all"}]}}})",
                                      "/t.json");
  Layout layout_{topology_};
  RunInfo run_{"", {{"tested", ""}}};
  std::unique_ptr<Board> board_ = std::make_unique<Board>();
  Host host_{layout_, run_, *board_, *this, WorkerId{1}};
};

TEST_CASE_METHOD(Bench, "a tuple sent to two tasks is two edges") {
  script = [](const Input& input, BoltOutput& out) { out.emit_tuple(StreamId::first, input.values); };
  ledger.open({0, 1}, Edges{2});
  give(0, Edges{2});
  REQUIRE(emitted[0].size() == 2);
  CHECK(emitted[0][0] != emitted[0][1]);
  CHECK(ledger.value(0) == (emitted[0][0] ^ emitted[0][1]));
}

TEST_CASE_METHOD(Bench, "a tuple may be anchored to several inputs, of one root or of many") {
  std::vector<Held> held;
  script = [&](const Input& input, BoltOutput& out) {
    held.push_back(out.hold());
    if (held.size() < 3) return;
    out.emit_anchored(held, {input.values});
    for (const Held id : held) out.ack(id);
  };
  ledger.open({0, 1}, Edges{2} ^ Edges{4});
  ledger.open({1, 1}, Edges{8});
  give(0, Edges{2});
  give(0, Edges{4});
  CHECK(ledger.value(0) != Edges::none);
  give(1, Edges{8});
  for (const Serial serial : {0, 1}) {
    REQUIRE(emitted[serial].size() == 2);
    CHECK(ledger.value(serial) == (emitted[serial][0] ^ emitted[serial][1]));
  }
}

TEST_CASE_METHOD(Bench, "acking twice, or anchoring to an acked tuple, is reported and leaves the ledger right") {
  script = [](const Input& input, BoltOutput& out) {
    const Held id = out.hold();
    out.ack(id);
    out.ack(id);
    out.emit_anchored({&id, 1}, {input.values});
  };
  ledger.open({0, 1}, Edges{2} ^ Edges{4});
  give(0, Edges{2});
  CHECK(ledger.value(0) == Edges{4});
  CHECK(emitted.empty());
  CHECK(mistakes == std::vector<std::string>{"tested acked a tuple that it had already acked or failed",
                                             "tested anchored to a tuple that it had already acked or failed"});
}

TEST_CASE_METHOD(Bench, "a malformed frame is an error that says so") {
  const auto refuses = [&](FrameKind kind, std::string_view body, TaskId from) {
    CHECK_THROWS_WITH(give_frame(kind, body, from), Catch::Matchers::StartsWith("malformed data"));
  };
  refuses(FrameKind::tuples, "", TaskId{3});
  refuses(FrameKind::verdicts, "", TaskId{1});
  refuses(FrameKind::credit, "", TaskId{1});
  refuses(FrameKind::tuples, "cut short", TaskId{1});
}

}  // namespace
}  // namespace stormlite
