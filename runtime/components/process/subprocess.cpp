#include "runtime/components/process/subprocess.hpp"

#include <array>
#include <csignal>

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace stormlite {
namespace {

using namespace std::chrono_literals;

constexpr Duration exit_grace = 1s;

int in_milliseconds(Duration time) {
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(time, 24h)).count());
}

// Drops the used front of a buffer, once that costs no more than using it did.
void compact(Buffer& buffer, size_t& used) {
  const size_t rest = buffer.size() - used;
  if (used == 0 || rest > used) return;
  std::memcpy(buffer.data(), buffer.data() + used, rest);
  buffer.truncate(rest);
  used = 0;
}

std::string in_words(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace

Subprocess::Subprocess(const Command& command, Context* context)
    : context_(context), child_(spawn(command)), log_(context) {
  ask_for_turns();
}

Subprocess::~Subprocess() { stop(exit_grace); }

bool Subprocess::exchange(Duration patience) {
  send();
  std::array<pollfd, 4> waits{{{receiving_ ? child_.output.fd() : -1, POLLIN, 0},
                               {child_.log.fd(), POLLIN, 0},
                               {receiving_ ? child_.exit.fd() : -1, POLLIN, 0},
                               {unsent() > 0 ? child_.input.fd() : -1, POLLOUT, 0}}};
  const auto& [output, log, exit, input] = waits;
  ::poll(waits.data(), waits.size(), ended() ? 0 : in_milliseconds(patience));
  if (input.revents != 0) send();
  if (log.revents != 0) drain_log();
  const bool received_some = (output.revents != 0 || exit.revents != 0) && receive();
  // The child's own children may keep the pipe open after it has gone.
  if (exit.revents != 0 && !received_some) close(child_.output);
  ask_for_turns();
  return received_some;
}

void Subprocess::send() {
  if (unsent() == 0) return;
  const ssize_t written = ::write(child_.input.fd(), outgoing_.data() + sent_, unsent());
  if (written > 0) sent_ += written;
  compact(outgoing_, sent_);
}

bool Subprocess::receive() {
  if (ended()) return false;
  compact(incoming_, consumed_);
  const size_t before = incoming_.size();
  const ssize_t got = ::read(child_.output.fd(), incoming_.extend(pipe_bytes), pipe_bytes);
  incoming_.truncate(before + std::max<ssize_t>(got, 0));
  if (got == 0) close(child_.output);
  return got > 0;
}

void Subprocess::drain_log() {
  if (!child_.log.is_open()) return;
  // All that the pipe can hold, so that one read has a dead child's last words.
  std::array<char, log_pipe_bytes> bytes;
  const ssize_t got = ::read(child_.log.fd(), bytes.data(), bytes.size());
  if (got > 0) log_.add({bytes.data(), static_cast<size_t>(got)});
  if (got == 0) close(child_.log);
}

void Subprocess::close(File& end) {
  if (context_ != nullptr && end.is_open()) context_->forget(end.fd());
  end = {};
}

void Subprocess::ask_for_turns() {
  if (context_ == nullptr) return;
  if (child_.log.is_open()) context_->wake_when_readable(child_.log.fd());
  if (ended()) return;
  if (unsent() > 0) context_->wake_when_writable(child_.input.fd());
  if (!receiving_) return;
  context_->wake_when_readable(child_.output.fd());
  if (child_.exit.is_open()) context_->wake_when_readable(child_.exit.fd());
}

const std::string& Subprocess::stop(Duration grace) {
  if (!ending_.empty()) return ending_;
  close(child_.input);
  const Instant deadline = std::chrono::steady_clock::now() + grace;
  int status = 0;
  while (ending_.empty()) {
    if (::waitpid(child_.pid, &status, WNOHANG) != 0) {
      ending_ = in_words(status);
    } else if (std::chrono::steady_clock::now() >= deadline) {
      ::kill(child_.pid, SIGKILL);
      ::waitpid(child_.pid, &status, 0);
      ending_ = killed;
    } else {
      pollfd log{child_.log.fd(), POLLIN, 0};
      ::poll(&log, 1, 1);
      if (context_ != nullptr) context_->extend_timeout();
    }
    drain_log();
  }
  log_.flush();
  for (File* end : {&child_.output, &child_.log, &child_.exit}) close(*end);
  return ending_;
}

std::string Subprocess::obituary() {
  const std::string ending = stop(exit_grace);
  const std::string words = last_words();
  return words.empty() ? ending : fmt::format("{}. It last printed:\n{}", ending, words);
}

}  // namespace stormlite
