#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <sys/types.h>

#include "runtime/sdk/file.hpp"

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

// The parent's ends, none of which blocks.
struct Child {
  pid_t pid = 0;
  File input;
  File input_reader;  // never read; while it is open, writing to a dead child raises no SIGPIPE
  File output;
  File log;
  File exit;  // readable once it has exited; not open on a kernel without pidfd_open
};

// The child is killed when the calling thread ends. Throws Error, with the cause, if it cannot be started.
Child spawn(const Command& command);

}  // namespace stormlite
