#include "tests/simulation/world.hpp"

namespace stormlite::simulation {

using namespace std::chrono_literals;

struct World::Connection {
  struct End {
    std::weak_ptr<Process> owner;
    Lane incoming;
    std::vector<Frame> unread;  // before it is accepted
    bool closed = false;        // by its owner
    bool cut = false;           // nothing more arrives
  };
  Greeting greeting;
  std::array<End, 2> ends;  // the caller's, then the listener's
};

class World::Process final : public Environment, public std::enable_shared_from_this<Process> {
 public:
  Process(World& world, WorkerId worker) : id(worker), world_(world) {}
  virtual ~Process() = default;

  // Runs something in the worker, then gives it a turn.
  void act(const std::function<void(Host&)>& action) {
    if (!host || frozen) return;
    const auto self = shared_from_this();
    try {
      action(*host);
      if (host->exited()) return world_.die(self, {"exited"});
    } catch (const Error&) {
      report(host->last_words());
      return world_.die(self, {"exited with status 1"});
    }
    wake_at(world_.now_ + Duration(world_.dice_.below(50'000)));
  }

  void obey(const Command& command) {
    if (const auto* begin = std::get_if<command::Begin>(&command)) epoch_ = begin->epoch;
    act([&](Host& worker) { worker.obey(command); });
    accept_all();
  }

  void accept_all() {
    if (!host || links_.empty()) return;
    for (const auto& connection : std::exchange(world_.backlogs_[id], {})) {
      const auto peer = static_cast<WorkerId>(connection->greeting.from);
      if (!host->admits(connection->greeting) || links_.at(peer).connection) {
        close({connection, 1});
        continue;
      }
      connection->ends[1].owner = weak_from_this();
      Link& link = links_[peer];
      link.connection = connection;
      for (const Frame& frame : std::exchange(link.unsent, {})) transmit(link, frame);
      for (Frame& frame : std::exchange(connection->ends[1].unread, {})) arrive(connection, 1, std::move(frame));
      if (connection->ends[1].cut) hang_up(connection, 1);
    }
  }

  void break_any_link() {
    if (links_.empty()) return;
    const Link& link = std::next(links_.begin(), static_cast<ptrdiff_t>(world_.dice_.below(links_.size())))->second;
    for (size_t side = 0; link.connection && side < 2; ++side) hang_up(link.connection, side);
  }

  Instant now() override { return world_.now_; }
  EdgeIds::Draw edge_ids(TaskId /*task*/) override { return EdgeIds::random(world_.dice_.below(UINT64_MAX)); }
  void flush() override {}
  void wake_when_ready(int /*fd*/, bool /*for_writing*/) override {
    throw Violation{"a simulated bolt has no descriptors"};
  }
  void forget(int /*fd*/) override {}
  std::function<void()> waker() override { throw Violation{"a simulated bolt has no threads"}; }

  void send(WorkerId to, Frame frame) override {
    world_.auditor_.see(epoch_, frame, world_.layout_.task(frame.header().from).component == nullptr);
    Link& link = links_.at(to);
    link.connection ? transmit(link, frame) : link.unsent.push_back(std::move(frame));
  }

  void link(WorkerId to) override {
    close(std::exchange(links_[to], {.side = to < id ? 1U : 0U}));
    if (to < id) return;
    const auto connection = links_[to].connection = std::make_shared<Connection>(host->greeting_for(to));
    connection->ends[0].owner = weak_from_this();
    world_.backlogs_[to].push_back(connection);
    world_.later(connection->ends[1].incoming, [&world = world_, to] {
      if (const auto listener = world.processes_[to]) listener->accept_all();
    });
  }

  void unlink_all() override {
    for (const auto& [peer, link] : std::exchange(links_, {})) close(link);
  }

  void report(Report report) override {
    world_.later(reports, [&world = world_, worker = id, report = std::move(report)] {
      world.coordinator_.on_report(worker, report);
      world.poll_coordinator();
    });
  }

  const WorkerId id;
  std::optional<Host> host;
  bool frozen = false;
  Lane commands, reports;

 private:
  struct Link {
    std::shared_ptr<Connection> connection;
    size_t side = 0;
    std::vector<Frame> unsent;
  };

  void wake_at(Instant time) {
    if (time >= turn_at_) return;
    turn_at_ = time;
    world_.at(time, [weak = weak_from_this(), time] {
      const auto self = weak.lock();
      if (!self || !self->host || self->turn_at_ != time) return;
      Instant next = never;
      self->act([&](Host& worker) { next = worker.turn(); });
      self->turn_at_ = never;
      if (!self->frozen) self->wake_at(std::max(next, time + 10us));
    });
  }

  void transmit(const Link& link, const Frame& frame) {
    const size_t side = 1 - link.side;
    world_.later(link.connection->ends[side].incoming,
                 [&dice = world_.dice_, connection = link.connection, side, frame] {
                   // What was still in the sender's memory when it closed the link, or died, never left it.
                   if (connection->ends[1 - side].closed && dice.one_in(3)) return hang_up(connection, side);
                   if (!connection->ends[side].cut) arrive(connection, side, frame);
                 });
  }

  static void arrive(const std::shared_ptr<Connection>& connection, size_t side, Frame frame) {
    Connection::End& end = connection->ends[side];
    const auto owner = end.owner.lock();
    if (end.closed) return;
    if (!owner) return end.unread.push_back(std::move(frame));
    try {
      owner->host->receive(owner->peer_on(connection), std::move(frame));
    } catch (const Error& error) {
      throw Violation{std::string("a worker was sent a bad frame: ") + error.what()};
    }
    owner->act([](Host&) {});
  }

  static void hang_up(const std::shared_ptr<Connection>& connection, size_t side) {
    Connection::End& end = connection->ends[side];
    end.cut = true;
    if (const auto owner = end.owner.lock(); owner && !end.closed)
      owner->act([&](Host& worker) { worker.link_lost(owner->peer_on(connection), "it was closed"); });
  }

  void close(const Link& link) {
    if (!link.connection) return;
    link.connection->ends[link.side].closed = true;
    world_.later(link.connection->ends[1 - link.side].incoming,
                 [connection = link.connection, side = 1 - link.side] { hang_up(connection, side); });
  }

  WorkerId peer_on(const std::shared_ptr<Connection>& connection) const {
    return std::ranges::find(links_, connection, [](const auto& entry) { return entry.second.connection; })->first;
  }

  World& world_;
  Epoch epoch_{};
  std::map<WorkerId, Link> links_;
  Instant turn_at_ = never;
};

World::World(const Topology& topology, Disk& disk, Dice& dice, Auditor& auditor)
    : disk_(disk), dice_(dice), auditor_(auditor), layout_(topology) {
  for (const ComponentPlan& component : topology.components) run_.data_folders[component.name] = "";
}

World::~World() = default;

void World::at(Instant time, std::function<void()> action) { agenda_.emplace(time, std::move(action)); }

void World::later(Lane& lane, std::function<void()> action) {
  const Duration longest = dice_.one_in(20) ? 20ms : 300us;
  lane.busy_until = std::max(lane.busy_until, now_ + Duration(dice_.below(longest.count())));
  at(lane.busy_until, std::move(action));
}

void World::poll_coordinator() {
  const Instant next = coordinator_.poll();
  if (next >= next_poll_) return;
  at(next_poll_ = next, [this, next] {
    if (next_poll_ != next) return;
    next_poll_ = never;
    poll_coordinator();
  });
}

bool World::run_for(Duration time) {
  const Instant end = now_ + time;
  poll_coordinator();
  while (!coordinator_.is_over() && agenda_.begin()->first <= end) {
    auto next = agenda_.extract(agenda_.begin());
    now_ = std::max(now_, next.key());
    next.mapped()();
    auditor_.check();
  }
  now_ = end;
  return coordinator_.is_over();
}

void World::spawn(WorkerId worker, command::Begin begin) {
  const auto process = processes_[worker] = std::make_shared<Process>(*this, worker);
  process->host.emplace(layout_, run_, *board_, *process, worker);
  tell(worker, std::move(begin));
}

void World::tell(WorkerId worker, const Command& command) {
  if (const auto process = processes_[worker]) later(process->commands, [process, command] { process->obey(command); });
}

void World::die(const std::shared_ptr<Process>& process, const Death& death) {
  if (!process || !process->host) return;
  process->unlink_all();
  process->host.reset();
  later(process->reports, [this, worker = process->id, death] {
    processes_.erase(worker);
    coordinator_.on_death(worker, death);
    poll_coordinator();
  });
}

void World::kill(WorkerId worker) { die(processes_[worker], {"was killed by SIGKILL", true}); }

void World::kill_any_worker() { kill(static_cast<WorkerId>(dice_.below(layout_.workers().size()))); }

void World::freeze(WorkerId worker) { processes_.at(worker)->frozen = true; }

void World::break_any_link() {
  if (const auto process = processes_[static_cast<WorkerId>(dice_.below(layout_.workers().size()))])
    process->break_any_link();
}

std::vector<SavedTask> World::load(const std::string& component, const std::vector<bool>& wanted) {
  std::vector<SavedTask> tasks;
  for (const Disk::Task& stored : disk_.components[component]) {
    SavedTask& task = tasks.emplace_back(stored.state);
    if (wanted.size() == disk_.components[component].size() && !wanted[tasks.size() - 1]) continue;
    for (const auto& [checkpoint, chunk] : stored.chunks) task.chunks.push_back(chunk);
  }
  return tasks;
}

void World::commit(CheckpointId checkpoint, std::vector<Snapshot> snapshots) {
  disk_.checkpoint = checkpoint;
  for (Snapshot& snapshot : snapshots) {
    const TaskPlan& plan = layout_.task(snapshot.task);
    std::vector<Disk::Task>& tasks = disk_.components[plan.component->name];
    if (tasks.size() != plan.component->parallelism) tasks.assign(plan.component->parallelism, {});
    Disk::Task& task = tasks[plan.index];
    task.state = std::move(snapshot.saved.state);
    std::erase_if(task.chunks, [&](const auto& chunk) { return snapshot.drop_chunks_before > chunk.first; });
    for (std::string& chunk : snapshot.saved.chunks) task.chunks.emplace_back(checkpoint, std::move(chunk));
    std::ranges::move(snapshot.dead_letters, std::back_inserter(disk_.dead_letters));
  }
}

}  // namespace stormlite::simulation
