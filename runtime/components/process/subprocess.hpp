// A child process that a component talks to through pipes, without blocking its worker.
#pragma once

#include <sys/types.h>

#include "runtime/components/process/child_log.hpp"
#include "runtime/components/process/spawn.hpp"
#include "runtime/sdk/context.hpp"

namespace stormlite {

class Subprocess {
 public:
  // Throws Error, with the cause, if the command cannot be started. Without a context, as in describe(), there are no
  // wake-ups and what the child prints is only kept for last_words().
  Subprocess(const Command& command, Context* context);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  // Closes the child's input, gives it a moment to exit, then kills it.
  ~Subprocess();

  pid_t pid() const { return child_.pid; }

  // Append here what the child is to read. It leaves in exchange().
  Buffer& outgoing() { return outgoing_; }
  size_t unsent() const { return outgoing_.size() - sent_; }

  // Sends and receives what the pipes allow, passes on what the child printed, and asks for a turn when there is more
  // to do: call it on every turn, after the last append. Waits up to `patience` if nothing can be done at once.
  // Returns whether bytes were received. One call receives at most about a megabyte.
  bool exchange(Duration patience = {});

  // Back-pressure: while false, exchange() leaves the child's output in the pipe, and does not notice its end.
  void set_receiving(bool receiving) { receiving_ = receiving; }

  // The bytes received and not yet consumed. Valid until the next exchange().
  std::string_view received() const { return incoming_.view().substr(consumed_); }
  void consume(size_t bytes) { consumed_ += bytes; }

  // The child has exited or closed its output, and all that it wrote has been received.
  bool ended() const { return !child_.output.is_open(); }

  // Closes the child's input, waits up to `grace` for it to exit, and kills it if it has not. Returns how it ended:
  // "exited with status 1", "was killed by signal 11 (Segmentation fault)", "had to be killed". May be repeated.
  const std::string& stop(Duration grace);
  static constexpr std::string_view killed = "had to be killed";
  // The end of what it printed; empty if it printed nothing.
  std::string last_words() const { return log_.tail(); }
  // Stops it, and says how it ended and what it printed last. It reads on from a subject such as "the child".
  std::string obituary();

 private:
  void send();
  bool receive();
  void drain_log();
  void close(File& end);
  void ask_for_turns();

  Context* context_;
  Child child_;
  ChildLog log_;
  Buffer outgoing_;
  Buffer incoming_;
  size_t sent_ = 0;
  size_t consumed_ = 0;
  bool receiving_ = true;
  std::string ending_;
};

}  // namespace stormlite
