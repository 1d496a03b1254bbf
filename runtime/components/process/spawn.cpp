#include "runtime/components/process/spawn.hpp"

#include <array>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/tuple/error.hpp"

namespace stormlite {
namespace {

// The child's descriptors 0 to 4 are overwritten, so nothing that it still needs may lie there.
constexpr int first_free_descriptor = 5;

File out_of_the_way(int fd) {
  const File original(fd);
  File moved(::fcntl(fd, F_DUPFD_CLOEXEC, first_free_descriptor));
  if (!moved.is_open()) throw Error(with_errno("cannot open a subprocess's descriptors"));
  return moved;
}

struct Pipe {
  explicit Pipe(size_t capacity) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(with_errno("cannot make a pipe"));
    reader = out_of_the_way(ends[0]);
    writer = out_of_the_way(ends[1]);
    // A refusal leaves the default capacity, which is only slower.
    ::fcntl(writer.fd(), F_SETPIPE_SZ, static_cast<int>(capacity));
  }
  File reader;
  File writer;
};

File non_blocking(File end) {
  ::fcntl(end.fd(), F_SETFL, O_NONBLOCK);
  return end;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (!added.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  for (const auto& [name, value] : added) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = const_cast<char*>(texts[i].c_str());
  return pointers;
}

struct Failure {
  int error;
  int in_chdir;
};

// Runs between fork and exec, so it may not allocate. Returns only on failure.
Failure become(const char* folder, char** argv, char** environment, const std::vector<int>& descriptors, pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  int target = 0;
  for (const int fd : descriptors) ::dup2(fd, target++);
  // A socket that lived on in the child would hide its worker's death from the other end.
  ::close_range(target, ~0U, CLOSE_RANGE_CLOEXEC);
  if (*folder != '\0' && ::chdir(folder) != 0) return {errno, 1};
  environ = environment;
  ::execvp(argv[0], argv);
  return {errno, 0};
}

}  // namespace

Child spawn(const Command& command) {
  if (command.argv.empty()) throw Error("the command is empty");
  const std::vector<std::string> environment = environment_with(command.env);
  std::vector<char*> argv = pointers_to(command.argv);
  std::vector<char*> environment_pointers = pointers_to(environment);

  Pipe input(pipe_bytes);
  Pipe output(pipe_bytes);
  Pipe log(log_pipe_bytes);
  Pipe failures(sizeof(Failure));
  const File nothing = out_of_the_way(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const std::vector<int> descriptors =
      command.channel == Channel::standard_streams
          ? std::vector{input.reader.fd(), output.writer.fd(), log.writer.fd()}
          : std::vector{nothing.fd(), log.writer.fd(), log.writer.fd(), input.reader.fd(), output.writer.fd()};

  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) throw Error(with_errno(fmt::format("cannot run \"{}\"", command.argv[0])));
  if (pid == 0) {
    const Failure failure =
        become(command.folder.c_str(), argv.data(), environment_pointers.data(), descriptors, parent);
    ::_exit(::write(failures.writer.fd(), &failure, sizeof failure) > 0 ? 127 : 126);
  }

  failures.writer = {};
  if (Failure failure{}; TEMP_FAILURE_RETRY(::read(failures.reader.fd(), &failure, sizeof failure)) > 0) {
    ::waitpid(pid, nullptr, 0);
    const std::string place = failure.in_chdir != 0 ? fmt::format(" in {}", command.folder.string()) : "";
    errno = failure.error;
    throw Error(with_errno(fmt::format("cannot run \"{}\"{}", command.argv[0], place)));
  }
  return {.pid = pid,
          .input = non_blocking(std::move(input.writer)),
          .input_reader = std::move(input.reader),
          .output = non_blocking(std::move(output.reader)),
          .log = non_blocking(std::move(log.reader)),
          .exit = File(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)))};
}

}  // namespace stormlite
