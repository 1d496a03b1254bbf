// Ties the Coordinator to real processes, the store, signals and the command socket, on one event loop.
#include "runtime/supervisor/supervise.hpp"

#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/run/line_log.hpp"
#include "runtime/supervisor/command_socket.hpp"
#include "runtime/supervisor/processes.hpp"
#include "runtime/supervisor/status.hpp"

namespace stormlite {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using boost::system::error_code;

// Fresh pages are zero, as a new Board is, and only those of the tasks that exist are ever touched.
Board& shared_board() {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw Error(with_errno("cannot share memory with the workers"));
  return *static_cast<Board*>(memory);
}

RunInfo run_info(const Launch& launch) {
  // Workers get other standard streams, so they need these under other numbers.
  const auto copy = [](int fd) { return fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); };
  RunInfo run{launch.run_id, {}, copy(launch.input_fd), copy(launch.results_fd)};
  for (const ComponentPlan& component : launch.topology.components)
    std::filesystem::create_directories(run.data_folders[component.name] = launch.folder.data_folder(component.name));
  return run;
}

// The supervisor has three descriptors for each worker, and a worker one for each of its peers.
void allow_many_descriptors() {
  constexpr rlim_t plenty = 8192;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, plenty));
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Supervisor final : private Cluster, private Processes::Owner {
 public:
  explicit Supervisor(const Launch& launch) : launch_(launch) {}

  std::string run() {
    await_signal();
    publish_status();
    for (;;) {
      const Instant next = coordinator_.poll();
      if (coordinator_.is_over()) break;
      if (coordinator_.has_run() && !std::exchange(announced_, true)) {
        publish_status();
        if (launch_.on_running) launch_.on_running();
      }
      tend_status();
      io_.run_one_until(next);
      // A bounded share, so that a worker that floods its log cannot keep the coordinator from its turn.
      for (int handlers = 0; handlers < 64 && io_.poll_one() > 0;) ++handlers;
    }
    rates_.clear();
    std::string last = publish_status();
    // Last of all: a run that reads as interrupted will be submitted again, and must not start from the beginning then.
    if (finished_) launch_.store.mark_finished();
    return last;
  }

 private:
  void await_signal() {
    signals_.async_wait([this](error_code /*error*/, int signal) {
      await_signal();
      // Asked twice, it does not wait for the drain.
      signal == SIGCHLD ? processes_.reap() : coordinator_.stop(coordinator_.mode() != Mode::draining);
    });
  }

  std::string status() {
    return status_json({layout_, board_, coordinator_, rates_,
                        [this](WorkerId worker) { return processes_.pid(worker); }, started_, now(), dead_letters_});
  }

  std::string publish_status() {
    std::string json = status();
    launch_.folder.write_status(json);
    published_at_ = now();
    stale_ = false;
    return json;
  }

  void tend_status() {
    if (now() - sampled_at_ < 200ms) return;
    sampled_at_ = now();
    stale_ |= rates_.sample(sampled_at_);
    if (stale_ && sampled_at_ - published_at_ >= 1s) publish_status();
    if (launch_.on_status) launch_.on_status(status());
  }

  std::string answer(std::string_view line) {
    try {
      obey(parse_request(line));
      dead_letters_ = launch_.store.dead_letter_count();
      return status();
    } catch (const Error& error) {
      return error_json(error.what());
    }
  }

  void obey(const Request& request) {
    if (request.command == "stop") {
      coordinator_.stop(!request.now);
    } else if (request.command == "pause" || request.command == "unpause") {
      coordinator_.set_paused(request.command == "pause");
    } else if (request.command == "retry") {
      coordinator_.retry_dead_letters();
    } else if (request.command == "kill-worker") {
      coordinator_.kill_worker(task_named(request.task).worker);
    } else if (request.command != "status") {
      throw Error(fmt::format("there is no command \"{}\"", request.command));
    }
  }

  const TaskPlan& task_named(const std::string& name) const {
    if (const TaskPlan* task = layout_.find_task(name)) return *task;
    std::vector<std::string> names;
    for (const TaskPlan& task : layout_.tasks()) names.push_back(task.name);
    throw Error(fmt::format("there is no task \"{}\"; the tasks are: {}", name, fmt::join(names, ", ")));
  }

  Instant now() override { return std::chrono::steady_clock::now(); }
  void spawn(WorkerId worker, command::Begin begin) override { processes_.spawn(worker, std::move(begin)); }
  void kill(WorkerId worker) override { processes_.kill(worker); }
  void tell(WorkerId worker, const Command& command) override {
    processes_.tell(worker, command);
    board_.pulse.add(1);
  }
  CheckpointId last_checkpoint() override { return launch_.store.last_checkpoint(); }
  std::vector<SavedTask> load(const std::string& component) override { return launch_.store.load(component); }
  void commit(CheckpointId checkpoint, std::vector<Snapshot> snapshots) override {
    launch_.store.commit(checkpoint, layout_, snapshots);
    dead_letters_ = launch_.store.dead_letter_count();
  }
  void mark_finished() override {
    finished_ = layout_.settings().ackers > 0;
    if (!finished_) launch_.store.mark_finished();
  }
  std::vector<Retry> retries() override { return launch_.store.retries(DeadLetterId{}, INT64_MAX); }
  void record(const report::Event& event) override {
    events_.add(event.kind, event.task, launch_.topology.redact(event.text), launch_.topology.redact(event.record));
    stale_ = true;
  }

  void on_report(WorkerId worker, Report report) override { coordinator_.on_report(worker, std::move(report)); }
  void on_death(WorkerId worker, const Death& death) override { coordinator_.on_death(worker, death); }
  void on_output(WorkerId worker, std::string_view line) override {
    logs_.add("log", layout_.name_of(worker), launch_.topology.redact(std::string(line)));
  }

  const Launch& launch_;
  const Layout layout_{launch_.topology};
  const RunInfo run_ = run_info(launch_);
  Board& board_ = shared_board();
  LineLog events_{launch_.folder.events_file()};
  LineLog logs_{launch_.folder.logs_file()};

  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGCHLD, SIGINT, SIGTERM};
  CommandSocket commands_{io_, launch_.folder.listen_for_commands(),
                          [this](std::string_view line) { return answer(line); }};
  Processes processes_{io_, layout_, run_, board_, launch_.lock_fd, *this};
  Coordinator coordinator_{layout_, board_, *this};

  const Instant started_ = now();
  Rates rates_{layout_, board_, started_};
  uint64_t dead_letters_ = launch_.store.dead_letter_count();
  Instant sampled_at_ = started_;
  Instant published_at_{};
  bool stale_ = false;
  bool announced_ = false;
  bool finished_ = false;
};

}  // namespace

std::string supervise(const Launch& launch) {
  allow_many_descriptors();
  return Supervisor(launch).run();
}

}  // namespace stormlite
