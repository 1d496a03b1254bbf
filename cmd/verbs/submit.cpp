#include <array>
#include <csignal>
#include <cstring>

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/display/terminal.hpp"
#include "cmd/end_report.hpp"
#include "cmd/starting.hpp"

namespace stormlite {
namespace {

// Lets go of the caller's terminal and pipes, which would otherwise stay open for as long as the topology runs.
void detach() {
  setsid();
  const File nothing = File::open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.fd(), stream);
}

// Until it detaches, it reports errors as any command does. After that it writes one line to `starter`: an empty one
// once the topology runs, or else the status of its failure.
Exit be_supervisor(const Topology& topology, const Arguments& arguments, File starter) {
  close_range(STDERR_FILENO + 1, starter.fd() - 1, 0);
  close_range(starter.fd() + 1, ~0U, 0);
  std::signal(SIGPIPE, SIG_IGN);
  const auto tell_starter = [&](const std::string& line) {
    if (starter.is_open()) dprintf(starter.fd(), "%s\n", line.c_str());  // it may have been interrupted
    starter = File();
  };

  ReadyRun run(topology, arguments);
  const File results = File::open(run.folder().results_file(), O_WRONLY | O_CREAT | O_APPEND);
  Launch launch = run.launch(/*input_fd=*/-1, results.fd());
  launch.on_running = [&] { tell_starter(""); };
  detach();
  const Status last = supervise_to_end(launch);
  tell_starter(last.state == "failed" ? last.json : "");
  return Exit::success;
}

std::optional<std::string> read_line(const File& pipe) {
  std::string line;
  for (char byte = 0; read(pipe.fd(), &byte, 1) == 1; line += byte)
    if (byte == '\n') return line;
  return std::nullopt;
}

Exit await_start(const Topology& topology, pid_t supervisor, const File& news) {
  const std::optional<std::string> line = read_line(news);
  if (line == "") {
    print_note(fmt::format("{0} is running. Watch it with `stormlite status {0} --watch`.", topology.name));
    if (uses_type(topology, "stdout"))
      print_note("Its standard output goes to " + RunFolder(topology.name).results_file().string());
    return Exit::success;
  }
  int ending = 0;
  waitpid(supervisor, &ending, 0);
  if (line) return report_end(Status::parse(*line));
  if (WIFSIGNALED(ending))
    throw Error(fmt::format("the supervisor died while starting: {}", strsignal(WTERMSIG(ending))));
  return static_cast<Exit>(WEXITSTATUS(ending));
}

Exit submit(const Arguments& arguments) {
  const Topology topology = topology_to_start(arguments);
  if (arguments.has("--dry-run")) return dry_run(topology, arguments);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(with_errno("cannot make a pipe"));
  File news(ends[0]);
  File starter(ends[1]);
  std::signal(SIGCHLD, SIG_DFL);  // if the caller ignores it, no child's exit code is kept
  const pid_t supervisor = fork();
  if (supervisor < 0) throw Error(with_errno("cannot start the supervisor"));
  if (supervisor == 0) {
    news = File();
    return be_supervisor(topology, arguments, std::move(starter));
  }
  starter = File();
  return await_start(topology, supervisor, news);
}

const VerbRegistration registration({
    .name = "submit",
    .group = Verb::Group::start,
    .summary = "Start a topology in the background",
    .example = "submit topologies/wordcount.json --set input=book.txt",
    .parameters = start_parameters(),
    .run = submit,
});

}  // namespace
}  // namespace stormlite
