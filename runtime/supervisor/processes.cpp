#include "runtime/supervisor/processes.hpp"

#include <csignal>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>

#include "runtime/tuple/secrets.hpp"
#include "runtime/worker/control_frames.hpp"
#include "runtime/worker/worker.hpp"

namespace stormlite {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

pid_t supervisor_pid = 0;

// The kernel sends a worker SIGCONT when the supervisor dies, which reaches even one that has been stopped. The worker
// then takes its subprocesses with it.
void die_if_orphaned(int /*signal*/) {
  if (getppid() != supervisor_pid) kill(0, SIGKILL);
}

void take_over_signals() {
  // Ignoring a signal also drops one that was meant for the supervisor's group and has arrived since the fork.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) {
    std::signal(signal, SIG_IGN);
    std::signal(signal, SIG_DFL);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCONT, die_if_orphaned);
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  die_if_orphaned(0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void close_all_but(std::vector<int> kept) {
  std::ranges::sort(kept);
  unsigned next = STDERR_FILENO + 1;
  for (const int fd : kept) {
    if (fd < static_cast<int>(next)) continue;
    if (static_cast<unsigned>(fd) > next) close_range(next, fd - 1, 0);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    next = fd + 1;
  }
  close_range(next, UINT_MAX, 0);
}

Death death_of(const siginfo_t& child) {
  if (child.si_code == CLD_EXITED) return {fmt::format("exited with status {}", child.si_status)};
  const char* name = sigabbrev_np(child.si_status);
  return {fmt::format("was killed by SIG{}", name != nullptr ? name : "RT"), child.si_status == SIGKILL};
}

}  // namespace

// What a worker prints, line by line.
class Processes::Printout : public std::enable_shared_from_this<Printout> {
 public:
  Printout(asio::io_context& io, int fd, std::function<void(std::string_view)> on_line)
      : pipe_(io, fd), on_line_(std::move(on_line)) {
    pipe_.non_blocking(true);
  }

  void listen() {
    pipe_.async_wait(asio::posix::stream_descriptor::wait_read, [self = shared_from_this()](error_code error) {
      if (!error && self->read_some()) self->listen();
    });
  }

  void finish() {
    read_some();
    if (!pending_.empty()) on_line_(pending_);
    pipe_.close();
  }

 private:
  static constexpr size_t pipe_bytes = size_t{64} << 10;

  // False once the pipe has ended.
  bool read_some() {
    std::array<char, pipe_bytes> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    error_code error;
    pending_.append(bytes.data(), pipe_.read_some(asio::buffer(bytes), error));
    std::string_view rest = pending_;
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1))
      on_line_(rest.substr(0, end));
    pending_.erase(0, pending_.size() - rest.size());
    if (pending_.size() >= pipe_bytes) on_line_(take_masked(pending_));
    return !error || error == asio::error::would_block;
  }

  asio::posix::stream_descriptor pipe_;
  std::function<void(std::string_view)> on_line_;
  std::string pending_;
};

Processes::Processes(asio::io_context& io, const Layout& layout, const RunInfo& run, Board& board, int lock_fd,
                     Owner& owner)
    : io_(io), layout_(layout), run_(run), board_(board), lock_fd_(lock_fd), owner_(owner), secret_(32, '\0') {
  if (getentropy(secret_.data(), secret_.size()) != 0) throw Error(with_errno("cannot make the run's secret"));
  supervisor_pid = getpid();
  std::generate_n(std::back_inserter(listeners_), layout.workers().size(), net::Listener::open);
}

Processes::~Processes() {
  for (const auto& [worker, process] : processes_) kill(worker);
  for (const net::Listener& listener : listeners_) close(listener.fd);
}

void Processes::spawn(WorkerId worker, command::Begin begin) {
  std::array<int, 2> control{};
  std::array<int, 2> output{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, control.data()) != 0 || pipe(output.data()) != 0)
    throw Error(with_errno("cannot start a worker"));

  // Until the child has handlers of its own, a signal to it would run the supervisor's.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid == 0) become_worker(worker, std::move(begin), control[1], output[1]);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) throw Error(with_errno("cannot start a worker"));
  close(control[1]);
  close(output[1]);

  const auto on_frame = [this, worker](const net::Bytes& frame) {
    owner_.on_report(worker, report_from(frame.view));
    return std::string();
  };
  const Process& process = processes_[worker] = {
      pid, std::make_shared<net::Link>(io_, max_control_frame_bytes, on_frame, [](const std::string& /*why*/) {}),
      std::make_shared<Printout>(io_, output[0],
                                 [this, worker](std::string_view line) { owner_.on_output(worker, line); })};
  process.control->attach({io_, asio::generic::stream_protocol(AF_UNIX, 0), control[0]});
  process.printout->listen();
}

void Processes::become_worker(WorkerId worker, command::Begin begin, int control_fd, int output_fd) {
  // A session of its own keeps Ctrl-C from it, and makes its subprocesses one group to kill.
  setsid();
  take_over_signals();
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(output_fd, STDOUT_FILENO);
  dup2(output_fd, STDERR_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  prctl(PR_SET_NAME, ("sl " + layout_.name_of(worker)).c_str());

  Birthright birthright{layout_, run_, board_, worker, control_fd, listeners_[number_of(worker)].fd, {}, secret_};
  for (const net::Listener& listener : listeners_) birthright.ports.push_back(listener.port);
  close_all_but({control_fd, birthright.listener_fd, lock_fd_, run_.input_fd, run_.results_fd});
  run_worker(birthright, std::move(begin));
}

void Processes::kill(WorkerId worker) {
  if (const std::optional<pid_t> process = pid(worker)) ::kill(*process, SIGKILL);
}

void Processes::tell(WorkerId worker, const Command& command) {
  const auto found = processes_.find(worker);
  if (found == processes_.end()) return;
  const std::shared_ptr<const Buffer> frame = to_frame(command);
  found->second.control->send({frame, frame->view()});
  found->second.control->flush();
}

void Processes::reap() {
  for (const WorkerId worker : layout_.workers()) {
    const std::optional<pid_t> process_id = pid(worker);
    siginfo_t child{};
    if (!process_id || waitid(P_PID, *process_id, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0)
      continue;
    // While it is a zombie, its group's number cannot have gone to anyone else.
    ::kill(-*process_id, SIGKILL);
    waitpid(*process_id, nullptr, 0);
    const Process process = std::move(processes_.extract(worker).mapped());
    process.control->read_what_is_left();
    process.control->close();
    process.printout->finish();
    owner_.on_death(worker, death_of(child));
  }
}

std::optional<pid_t> Processes::pid(WorkerId worker) const {
  const auto found = processes_.find(worker);
  return found == processes_.end() ? std::nullopt : std::optional(found->second.pid);
}

}  // namespace stormlite
