#include "tests/fuzz/targets/rig.hpp"

#include "runtime/topology/load.hpp"

namespace stormlite::fuzz {
namespace {

const Layout& layout() {
  static const Topology topology = parse_topology(R"j({"name": "rig",
    "spouts": {"numbers": {"type": "sequence", "limit": 12, "payload_bytes": 3}},
    "bolts": {
      "flaky": {"type": "fault", "inputs": ["numbers"], "match": "7", "fail_rate": 1},
      "counts": {"type": "count", "inputs": ["flaky"], "by": ["payload"]},
      "windows": {"type": "window", "inputs": ["flaky"], "time": "n", "size": "4s", "slide": "2s", "lateness": "1s",
                  "aggregates": {"sum": "sum(n)", "median": "median(n)", "top": "top(n, 2)"}},
      "out": {"type": "discard", "inputs": ["counts", "windows"]}
    }})j",
                                                  "rig.json");
  static const Layout laid_out(topology);
  return laid_out;
}

}  // namespace

Rig::Rig(SavedTasks from) {
  run_.furthest_lead = 1024;  // or an input may fill a gigabyte, which is allowed but slow
  for (const ComponentPlan& component : layout().topology().components) run_.data_folders[component.name];
  const Command begin = command::Begin{.epoch = Epoch{1}, .saved = std::move(from)};
  for (const WorkerId worker : layout().workers()) {
    Host& host = hosts_.emplace_back(layout(), run_, *board_, static_cast<Environment&>(*this), worker);
    host.obey(begin);
    host.obey(command::SetMode{Mode::running});
  }
  for (Host& host : hosts_) host.turn();
}

void Rig::deliver(std::string_view frame) {
  const auto copy = std::make_shared<std::vector<char>>(frame.begin(), frame.end());  // so that ASan knows its end
  const auto header = Reader(frame).get<FrameHeader>();
  const auto worker_of = [](TaskId task) {
    return layout().tasks()[(number_of(task) - 1U) % layout().tasks().size()].worker;
  };
  Host& host = hosts_[number_of(worker_of(header.to))];
  host.receive(worker_of(header.from), {copy, {copy->data(), copy->size()}});
  host.turn();
  now_ += std::chrono::milliseconds(50);  // replays wait a little
  for (Host& each : hosts_) each.turn();
}

std::string Rig::deliver_own(size_t most) {
  std::string frames;
  for (; most > 0 && !sent_.empty(); --most) {
    const Frame frame = sent_.front();
    sent_.pop_front();
    frames += frame.bytes;
    deliver(frame.bytes);
  }
  return frames;
}

void Rig::begin_checkpoint() {
  for (Host& host : hosts_) {
    host.obey(command::Mark{CheckpointId{1}, false});
    host.turn();
  }
}

void Rig::report(Report report) {
  if (auto* part = std::get_if<report::Saved>(&report))
    saved[layout().task(part->snapshot.task).component->name] = {std::move(part->snapshot.saved)};
}

}  // namespace stormlite::fuzz
