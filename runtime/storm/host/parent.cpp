#include "runtime/storm/host/parent.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/components/shell/message.hpp"
#include "runtime/components/shell/python_json.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite::storm {
namespace {

using shell::end_of_message;

constexpr size_t pipe_bytes = size_t{64} << 10;
const std::vector<std::string> member_names{"id", "command", "comp", "stream", "task", "tuple"};

File copy_of(int fd) { return File(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "the pipe to Storm"); }

// With a parser that has no limit on size or depth.
std::string id_in(std::string_view frame) {
  return nlohmann::json::parse(shell::with_extensions_marked(frame)).at("id");
}

}  // namespace

Parent::Parent()
    : input_(copy_of(STDIN_FILENO)),
      output_(copy_of(STDOUT_FILENO)),
      errors_(copy_of(STDERR_FILENO)),
      printed_(::memfd_create("printed", MFD_CLOEXEC), "what was printed"),
      members_(member_names),
      restored_members_(member_names.size()) {
  if (!printed_.is_open()) throw Error(with_errno("cannot take over the standard streams"));
  std::signal(SIGPIPE, SIG_IGN);
  ::fcntl(printed_.fd(), F_SETFL, O_APPEND);
  ::dup2(File::open("/dev/null", O_RDONLY).fd(), STDIN_FILENO);
  ::dup2(printed_.fd(), STDOUT_FILENO);
  ::dup2(printed_.fd(), STDERR_FILENO);
}

Parent::~Parent() {
  const std::string last_words = masked_text(take_printed_text());
  ::dup2(errors_.fd(), STDERR_FILENO);
  // Nobody may be reading, so no more than fits into the pipe.
  const size_t left_out = last_words.size() - std::min(last_words.size(), pipe_bytes / 4);
  std::fputs(last_words.c_str() + left_out, stderr);
}

std::string Parent::handshake() {
  while (frames_.empty() && !has_left_) receive();
  if (frames_.empty())
    throw Error("the input ended before Storm's handshake; Storm runs this command for `stormlite export storm`");
  std::string frame = std::move(frames_.front());
  frames_.pop_front();
  return frame;
}

void Parent::receive() {
  std::array<char, pipe_bytes> bytes;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(input_.fd(), bytes.data(), bytes.size()));
  if (count <= 0) return leave();
  const size_t searched = unframed_.size() - std::min(unframed_.size(), end_of_message.size() - 1);
  unframed_.append(bytes.data(), count);
  size_t start = 0;
  for (size_t end = 0; (end = unframed_.find(end_of_message, std::max(start, searched))) != std::string::npos;) {
    frames_.push_back(unframed_.substr(start, end - start));
    start = end + end_of_message.size();
  }
  unframed_.erase(0, start);
}

const Request& Parent::take_request() {
  frame_ = std::move(frames_.front());
  frames_.pop_front();
  request_.flaw.clear();
  try {
    const std::span<const Value> values = read_members(frame_);
    request_ = {values[0], values[1], values[2], values[3], values[4], values[5], std::move(request_.flaw)};
  } catch (const Error& error) {
    // Ending here would only have the tuple replayed to the next host, for ever.
    id_ = id_in(frame_);
    request_ = {.id = id_, .tuple = frame_, .flaw = error.what()};
  }
  return request_;
}

std::span<const Value> Parent::read_members(std::string_view frame) {
  try {
    return members_.read(frame);
  } catch (const Error&) {
    restored_.clear();
    for (const Value marked : members_.read(shell::with_extensions_marked(frame)))
      if (!shell::add_unmarked(marked, restored_)) throw;
    restored_.view().unpack(restored_members_);
    return restored_members_;
  }
}

void Parent::await_task_ids(std::vector<TaskId>& receivers) {
  flush();
  for (size_t position = 0; !has_left_;) {
    if (position == frames_.size()) {
      receive();
    } else if (!frames_[position].starts_with('[')) {
      ++position;
    } else {
      TupleBuilder tasks;
      JsonReader().read(frames_[position], tasks);
      for (const Value task : tasks.view()[0].items()) receivers.push_back(static_cast<TaskId>(task.integer()));
      frames_.erase(frames_.begin() + position);
      return;
    }
  }
}

void Parent::send(std::string_view json) {
  outgoing_.append(json);
  outgoing_.append(end_of_message);
  if (outgoing_.size() >= pipe_bytes) flush();
}

void Parent::log(LogLevel level, std::string_view text) {
  send(fmt::format(R"({{"command":"log","level":{},"msg":{}}})", number_of(level),
                   to_json(masked_text(std::string(text)))));
}

void Parent::report_error(std::string_view text) {
  send(fmt::format(R"({{"command":"error","msg":{}}})", to_json(masked_text(std::string(text)))));
}

std::string Parent::take_printed_text() {
  std::fflush(stdout);
  std::string text = printed_.read_at(passed_on_, printed_.size() - passed_on_);
  passed_on_ += text.size();
  // Truncating could lose what another thread prints meanwhile.
  if (!text.empty()) ::fallocate(printed_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, passed_on_);
  return text;
}

void Parent::pass_on_printed_text() {
  std::string text = take_printed_text();
  if (text.ends_with('\n')) text.pop_back();
  if (!text.empty()) log(LogLevel::info, text);
}

bool Parent::flush() {
  if (outgoing_.empty()) return false;
  try {
    // JSON allows a bare DEL in text, but Storm's parser drops it.
    output_.write(boost::replace_all_copy(std::string(outgoing_.view()), "\x7f", "\\u007f"));
  } catch (const Error&) {
    leave();
  }
  outgoing_.clear();
  return true;
}

}  // namespace stormlite::storm
