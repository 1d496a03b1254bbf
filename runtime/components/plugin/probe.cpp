#include "runtime/components/plugin/probe.hpp"

#include <csignal>
#include <cstring>

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/sdk/file.hpp"
#include "runtime/tuple/error.hpp"

namespace stormlite {
namespace {

constexpr unsigned patience_seconds = 20;
constexpr char result_mark = '=';
constexpr char error_mark = '!';

[[noreturn]] void work_and_exit(const std::function<std::string()>& work, const File& answer) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(patience_seconds);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // the command's stdout is for results
  try {
    answer.write(result_mark + work());
  } catch (const std::exception& error) {
    answer.write(error_mark + std::string(error.what()));
  }
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

std::string run_apart(const std::function<std::string()>& work) {
  const File answer(memfd_create("answer", MFD_CLOEXEC));
  std::fflush(stdout);
  const pid_t copy = answer.is_open() ? fork() : -1;
  if (copy < 0) throw Error(with_errno("cannot start a process to load the library in"));
  if (copy == 0) work_and_exit(work, answer);

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(copy, &status, 0));
  const std::string text = answer.read_all();
  if (text.starts_with(result_mark)) return text.substr(1);
  if (text.starts_with(error_mark)) throw Error(text.substr(1));
  std::string ending = fmt::format("exited with status {}", WEXITSTATUS(status));
  if (WIFSIGNALED(status))
    ending = WTERMSIG(status) == SIGALRM ? fmt::format("hung for {} s", patience_seconds)
                                         : fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
  throw Error(fmt::format("the library {} while it was loaded or described", ending));
}

}  // namespace stormlite
