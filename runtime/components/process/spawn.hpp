#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <sys/types.h>

namespace stormlite {

inline constexpr size_t pipe_bytes = size_t{1} << 20;
inline constexpr size_t log_pipe_bytes = size_t{64} << 10;

// Where the child finds its pipes.
enum class Channel : uint8_t {
  standard_streams,  // it reads stdin and writes stdout; its stderr is logged
  descriptors_3_4,   // it reads 3 and writes 4; its stdin is empty, and both stdout and stderr are logged
};

struct Command {
  std::vector<std::string> argv;           // a name without a slash is sought in PATH, and any other from `folder`
  std::filesystem::path folder;            // empty: the current one
  std::map<std::string, std::string> env;  // on top of this process's own
  Channel channel = Channel::standard_streams;
};

// Owns a descriptor.
class PipeEnd {
 public:
  PipeEnd() = default;
  explicit PipeEnd(int fd) : fd_(fd) {}
  PipeEnd(PipeEnd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  PipeEnd& operator=(PipeEnd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~PipeEnd();

  int fd() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// The parent's ends, none of which blocks.
struct Child {
  pid_t pid = 0;
  PipeEnd input;
  PipeEnd input_reader;  // never read; while it is open, writing to a dead child raises no SIGPIPE
  PipeEnd output;
  PipeEnd log;
  PipeEnd exit;  // readable once it has exited; not open on a kernel without pidfd_open
};

// The child is killed when the calling thread ends. Throws Error, with the cause, if it cannot be started.
Child spawn(const Command& command);

}  // namespace stormlite
