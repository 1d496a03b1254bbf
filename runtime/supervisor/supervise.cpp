// The supervisor's event loop: signals, commands, and the status file, around a Deployment.
#include "runtime/supervisor/supervise.hpp"

#include <boost/asio/signal_set.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include "runtime/supervisor/deployment.hpp"
#include "runtime/topology/rebalance.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

Instant clock_now() { return std::chrono::steady_clock::now(); }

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

// Stands in for a connection where the command that traces is the supervisor's own process.
class OwnViewer final : public Client {
 public:
  explicit OwnViewer(const Launch& launch) : launch_(launch) {}
  void send(std::string_view line) override { launch_.on_trace(std::string(line)); }
  bool has_left() const override { return false; }

 private:
  const Launch& launch_;
};

class Supervisor {
 public:
  explicit Supervisor(const Launch& launch)
      : run_{launch, run_info(launch), LineLog(launch.folder.events_file()), LineLog(launch.folder.logs_file()),
             {},     clock_now(),      launch.store.dead_letter_count()},
        deployment_(std::make_unique<Deployment>(io_, run_, launch.topology)) {
    serve_commands(io_, launch.folder.listen_for_commands(),
                   [this](std::string_view line, const std::shared_ptr<Client>& client) { answer(line, client); });
    await_signal();
    if (launch.on_trace)
      run_.viewers.add_trace(parse_request(launch.trace_request), deployment_->layout,
                             std::make_shared<OwnViewer>(launch));
  }

  std::string run() {
    publish_status();
    for (;;) {
      while (!coordinator().is_over()) turn();
      run_.viewers.interrupt(deployment_->layout, clock_now());
      if (!deployment_->successor || coordinator().outcome() != Coordinator::Outcome::stopped) break;
      auto next = std::make_unique<Deployment>(io_, run_, *deployment_->successor);
      next->continue_from(*deployment_);
      deployment_ = std::move(next);
      run_.viewers.forget_orders();
    }
    deployment_->successor.reset();
    deployment_->rates.clear();
    if (rebalancer_) rebalancer_->send(error_json("the topology ended before it was rebalanced"));
    io_.poll();
    // A start that failed may have written a header.
    if (number_of(run_.launch.store.last_checkpoint()) == 0) run_.outputs.renew();
    run_.outputs.close();
    std::string last = publish_status();
    // Last of all: a run that reads as interrupted will be submitted again, and must not start from the beginning then.
    if (run_.finished) run_.launch.store.mark_finished();
    return last;
  }

 private:
  Coordinator& coordinator() { return deployment_->coordinator; }

  void turn() {
    if (std::optional<command::Watch> orders = run_.viewers.new_orders()) coordinator().watch(std::move(*orders));
    Instant next = coordinator().poll();
    if (coordinator().is_over()) return;
    if (coordinator().has_run()) announce();
    tend();
    if (run_.viewers.awaits_traces()) next = std::min(next, clock_now() + 20ms);
    io_.run_one_until(next);
    // A bounded share, so that a worker that floods its log cannot keep the coordinator from its turn.
    for (int handlers = 0; handlers < 64 && io_.poll_one() > 0;) ++handlers;
  }

  void announce() {
    if (!std::exchange(announced_, true)) {
      publish_status();
      if (run_.launch.on_running) run_.launch.on_running();
    }
    if (rebalancer_ && !deployment_->successor && coordinator().mode() != Mode::starting)
      std::exchange(rebalancer_, nullptr)->send(publish_status());
  }

  void await_signal() {
    signals_.async_wait([this](boost::system::error_code /*error*/, int signal) {
      await_signal();
      // Asked twice, it does not wait for the drain.
      signal == SIGCHLD ? deployment_->processes.reap() : stop(coordinator().mode() != Mode::draining);
    });
  }

  void stop(bool drain) {
    deployment_->successor.reset();
    if (rebalancer_) std::exchange(rebalancer_, nullptr)->send(error_json("the topology is stopping"));
    coordinator().stop(drain);
  }

  std::string publish_status() {
    std::string json = deployment_->status();
    run_.launch.folder.write_status(json);
    published_at_ = clock_now();
    run_.status_is_stale = false;
    return json;
  }

  void tend() {
    const Instant now = clock_now();
    if (now - tended_at_ < 10ms) return;
    run_.viewers.tend(deployment_->layout, tended_at_ = now);
    deployment_->rates.glance(now);
    if (now - sampled_at_ < 200ms) return;
    run_.status_is_stale |= deployment_->rates.sample(sampled_at_ = now);
    if (run_.status_is_stale && now - published_at_ >= 1s) publish_status();
    if (run_.launch.on_status) run_.launch.on_status(deployment_->status());
    if (run_.launch.has_seen_enough && run_.launch.has_seen_enough()) stop(false);
  }

  void answer(std::string_view line, const std::shared_ptr<Client>& client) {
    try {
      const Request request = parse_request(line);
      const Layout& layout = deployment_->layout;
      if (request.command == "trace") return run_.viewers.add_trace(request, layout, client);
      if (request.command == "tap") return run_.viewers.add_tap(request, layout, client);
      if (request.command == "rebalance") return rebalance(request, client);
      if (request.command == "state") return coordinator().ask(run_.viewers.add_query(request, layout, client));
      obey(request);
      run_.dead_letters = run_.launch.store.dead_letter_count();
      client->send(deployment_->status());
    } catch (const Error& error) {
      client->send(error_json(deployment_->topology.redact(error.what())));
    }
  }

  void obey(const Request& request) {
    if (request.command == "stop") {
      stop(!request.now);
    } else if (request.command == "pause" || request.command == "unpause") {
      coordinator().set_paused(request.command == "pause");
    } else if (request.command == "retry") {
      coordinator().retry_dead_letters();
    } else if (request.command == "kill-worker") {
      coordinator().kill_worker(task_named(request.task).worker);
    } else if (request.command != "status") {
      throw Error(fmt::format("there is no command \"{}\"", request.command));
    }
  }

  void rebalance(const Request& request, const std::shared_ptr<Client>& client) {
    if (rebalancer_) throw Error("it is being rebalanced already");
    if (coordinator().mode() == Mode::draining || coordinator().outcome()) throw Error("it is stopping");
    if (!coordinator().has_run()) throw Error("it is still starting");
    deployment_->successor = rebalanced(deployment_->topology, request.parallelism);
    std::vector<std::string> changes;
    changes.reserve(request.parallelism.size());
    for (const auto& [component, tasks] : request.parallelism)
      changes.push_back(fmt::format("{}={}", component, tasks));
    deployment_->record({"rebalance", "", fmt::format("to {}", fmt::join(changes, " "))});
    rebalancer_ = client;
    coordinator().stop(true);
  }

  const TaskPlan& task_named(const std::string& name) const {
    if (const TaskPlan* task = deployment_->layout.find_task(name)) return *task;
    std::vector<std::string> names;
    for (const TaskPlan& task : deployment_->layout.tasks()) names.push_back(task.name);
    throw Error(fmt::format("there is no task \"{}\"; the tasks are: {}", name, fmt::join(names, ", ")));
  }

  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGCHLD, SIGINT, SIGTERM};
  RunServices run_;
  std::unique_ptr<Deployment> deployment_;
  std::shared_ptr<Client> rebalancer_;  // waits for its answer
  Instant tended_at_{};
  Instant sampled_at_ = clock_now();
  Instant published_at_{};
  bool announced_ = false;
};

}  // namespace

std::string supervise(const Launch& launch) {
  allow_many_descriptors();
  set_secrets(launch.topology.secrets);
  return Supervisor(launch).run();
}

}  // namespace stormlite
