#include <array>
#include <cerrno>

#include <poll.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/components/journal/journal_spout.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite::journal {
namespace {

constexpr size_t take_bytes = 1 << 20;

uint64_t hash_of(std::initializer_list<Value> facts) { return hash_bytes(TupleBuilder(facts).view().encoded()); }

class StdinSpout final : public JournalSpout {
 public:
  explicit StdinSpout(Context& context) : JournalSpout(context, "stdin", {}), fd_(context.info().input_fd) {
    if (fd_ < 0) throw Error("a topology in the background has no standard input; use `stormlite run`");
    sole_reader_ = File::open(context.info().data_folder.parent_path(), O_RDONLY | O_DIRECTORY);
    if (::flock(sole_reader_.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw Error("only one spout can read the standard input; let several bolts read that spout instead");
    struct stat facts{};
    if (::fstat(fd_, &facts) != 0) throw Error(with_errno("cannot examine the standard input"));
    kind_ = facts.st_mode & S_IFMT;
    if (kind_ == S_IFIFO) ::fcntl(fd_, F_SETPIPE_SZ, int{take_bytes});  // fewer turns, where it is allowed
    Input input{.source = hash_of({facts.st_dev, facts.st_ino})};
    if (kind_ == S_IFREG) {
      input.source_state = hash_of({facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec});
      input.source_offset = ::lseek(fd_, 0, SEEK_CUR);
    }
    if (!go_on_with(input)) journal_.begin(input);
  }

  Status next(SpoutOutput& out) override {
    if (emit_journal(out)) return Status::more;
    if (ended_) return Status::ended;
    // What is only a part of a record does not count, or one longer than the limit could never be read.
    if (position() - journal_.committed() >= journal_.limit()) return Status::waiting;
    if (take()) {
      out.set_flow(0, Flow::active);
      return Status::more;
    }
    out.set_flow(0, Flow::idle);
    context_.wake_when_readable(fd_);
    return Status::waiting;
  }

 private:
  // Whether this is the source that the journal ends with. A file that was opened anew is moved to that end.
  bool go_on_with(const Input& input) {
    const auto last = journal_.last_input();
    if (!last) return false;
    if (last->source == input.source) {
      const uint64_t reached = offset_at_end(*last);
      if (kind_ != S_IFREG || input.source_offset == reached) return true;
      if (last->source_state == input.source_state) return ::lseek(fd_, static_cast<off_t>(reached), SEEK_SET) >= 0;
    }
    context_.report("input", "this standard input is a new one; it is read after what is left of the last run's");
    return false;
  }

  uint64_t offset_at_end(const Input& input) const { return input.source_offset + journal_.end() - input.start; }

  // Returns false if nothing has come.
  bool take() try {
    pollfd waiting{.fd = fd_, .events = POLLIN};
    if (::poll(&waiting, 1, 0) <= 0) return false;
    bool blocked = false;
    const size_t taken = journal_.append_with([&](int journal, size_t most) -> size_t {
      const ssize_t moved = TEMP_FAILURE_RETRY(move_to(journal, std::min(most, take_bytes)));
      blocked = moved < 0;
      if (blocked && errno != EAGAIN) throw Error(with_errno("cannot copy the standard input to its journal"));
      return blocked ? 0 : moved;
    });
    ended_ = taken == 0 && !blocked;
    if (ended_ && is_mid_record()) {
      Input rest = *journal_.last_input();
      rest.source_offset = offset_at_end(rest);
      rest.previous_ended = 1;
      journal_.begin(rest);
    }
    return !blocked;
  } catch (const Error& error) {
    throw Fatal(error.what());
  }

  // The kernel takes from a pipe or a file only what it has put in the journal, so a kill can never fall in between.
  ssize_t move_to(int journal, size_t most) const {
    if (kind_ == S_IFIFO) return ::splice(fd_, nullptr, journal, nullptr, most, SPLICE_F_NONBLOCK);
    if (kind_ == S_IFREG) return ::sendfile(journal, fd_, nullptr, most);
    std::array<char, 64 << 10> bytes;
    const ssize_t got = ::read(fd_, bytes.data(), std::min(most, bytes.size()));
    for (ssize_t written = 0, count = 0; written < got; written += count)
      if (count = ::write(journal, &bytes[written], got - written); count < 0) return count;
    return got;
  }

  int fd_;
  File sole_reader_;  // a lock on the folder that all the topology's components share
  mode_t kind_ = 0;
  bool ended_ = false;
};

Shape describe_stdin(const Proposal& proposal) {
  Shape shape = describe_journalled(proposal, "there is only one standard input");
  shape.finite = true;
  return shape;
}

const Registration stdin_spout({
    .name = "stdin",
    .section = Section::spouts,
    .summary = "Reads lines, JSON Lines or CSV from the standard input of `stormlite run`",
    .options = with_journal_options({}, true),
    .describe = describe_stdin,
    .create = construct<StdinSpout>,
});

}  // namespace
}  // namespace stormlite::journal
