#include <climits>

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/components/publishing/destination.hpp"
#include "runtime/components/publishing/row_format.hpp"
#include "runtime/sdk/component_type.hpp"

namespace stormlite {
namespace {

// A pipe takes up to PIPE_BUF bytes whole or not at all, so neither a kill nor a second sink can tear a line.
size_t atomic_write_bytes(int fd) {
  struct stat facts{};
  return ::fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode) ? size_t{256} << 10 : PIPE_BUF;
}

class StandardOutput final : public Destination {
 public:
  explicit StandardOutput(const TaskInfo& task)
      : fd_(task.results_fd), write_bytes_(atomic_write_bytes(fd_)), format_(task.options, task.inputs) {}

  Traits traits() const override { return {}; }

  void publish(Batch& batch) override {
    lines_.clear();
    if (!batch.previous()) lines_.append(format_.header());
    for (const Row& row : batch.rows()) {
      const size_t before = lines_.size();
      format_.append(lines_, row.stream, row.values);
      if (lines_.size() > write_bytes_) write_first(before);
    }
    write_first(lines_.size());
  }

  std::string take_notice() override { return format_.take_notice(); }

 private:
  void write_first(size_t bytes) {
    for (size_t done = 0; done < bytes;) {
      if (const ssize_t written = ::write(fd_, lines_.data() + done, bytes - done); written >= 0) {
        done += written;
      } else if (errno == EAGAIN) {
        pollfd output{.fd = fd_, .events = POLLOUT};
        ::poll(&output, 1, -1);
      } else if (errno == EPIPE) {
        throw ReaderGone("the reader of its standard output has gone");
      } else if (errno != EINTR) {
        throw Fatal(with_errno("cannot write to standard output"));
      }
    }
    std::memmove(lines_.data(), lines_.data() + bytes, lines_.size() - bytes);
    lines_.truncate(lines_.size() - bytes);
  }

  const int fd_;
  const size_t write_bytes_;
  RowFormat format_;
  Buffer lines_;
};

const Registration registration({
    .name = "stdout",
    .section = Section::bolts,
    .summary = "Prints each tuple once its checkpoint is durable",
    .options = RowFormat::with_options({}),
    .describe =
        [](const Proposal& /*proposal*/) {
          return Shape{.role = Role::committing_bolt,
                       .single_task_reason = "standard output has one writer",
                       .inexact_reason = "a kill while it prints can repeat the last lines"};
        },
    .create = publish_to<StandardOutput>,
});

}  // namespace
}  // namespace stormlite
