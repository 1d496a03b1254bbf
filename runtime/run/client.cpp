#include "runtime/run/client.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

namespace stormlite {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::string_view status_request = R"({"command": "status"})";
constexpr Duration status_patience = 3s;
constexpr Duration command_patience = 30s;
constexpr Duration lock_patience = 10s;
constexpr Duration between_tries = 2ms;

std::optional<File> send_request(const RunFolder& folder, std::string_view request) {
  std::optional<File> connection = folder.connect();
  const std::string line = std::string(request) + '\n';
  if (!connection || ::send(connection->fd(), line.data(), line.size(), MSG_NOSIGNAL) != std::ssize(line))
    return std::nullopt;
  return connection;
}

// `unread` keeps what came after the line.
std::optional<std::string> read_line(const File& connection, std::string& unread, Instant deadline) {
  size_t end = 0;
  for (size_t searched = 0; (end = unread.find('\n', searched)) == std::string::npos;) {
    searched = unread.size();
    pollfd readable{.fd = connection.fd(), .events = POLLIN};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left <= 0ms || ::poll(&readable, 1, deadline == never ? -1 : static_cast<int>(left.count())) <= 0)
      return std::nullopt;
    std::array<char, 16384> bytes{};
    const ssize_t count = ::recv(connection.fd(), bytes.data(), bytes.size(), 0);
    if (count <= 0) return std::nullopt;
    unread.append(bytes.data(), count);
  }
  std::string line = unread.substr(0, end);
  unread.erase(0, end + 1);
  return line;
}

std::optional<Status> ask(const RunFolder& folder, std::string_view request, Instant deadline) {
  const std::optional<File> connection = send_request(folder, request);
  std::string unread;
  const std::optional<std::string> answer = connection ? read_line(*connection, unread, deadline) : std::nullopt;
  return answer ? std::optional(Status::parse(*answer)) : std::nullopt;
}

// One of the two is set, or neither if the time ran out.
struct Contact {
  std::optional<File> lock;
  std::optional<Status> answer;
};

// A run that is starting or ending holds the lock and does not answer, so this tries both until one works.
Contact contact(const RunFolder& folder, RunFolder::Hold hold, std::string_view request, Instant deadline) {
  for (; Clock::now() < deadline; std::this_thread::sleep_for(between_tries)) {
    if (auto lock = folder.try_lock(hold)) return {.lock = std::move(lock)};
    if (auto answer = ask(folder, request, deadline)) return {.answer = std::move(answer)};
  }
  return {};
}

Status status_after_end(const RunFolder& folder) {
  const Status status = stored_status(folder);
  return status.is_live() ? status.as_interrupted() : status;
}

}  // namespace

Status stored_status(const RunFolder& folder) {
  const std::string text = File::open(folder.status_file(), O_RDONLY).read_all();
  try {
    return Status::parse(text);
  } catch (const Error&) {
    // The file is not synced, so a power cut can leave it empty.
    return Status::parse(Status::blank(folder.name(), "interrupted"));
  }
}

File take_name(const RunFolder& folder) {
  folder.create();
  for (const Instant deadline = Clock::now() + lock_patience; Clock::now() < deadline;) {
    auto [lock, answer] = contact(folder, RunFolder::Hold::exclusive, status_request, deadline);
    if (lock) return std::move(*lock);
    if (answer && answer->is_live())
      throw Refused(
          fmt::format("{0} is already running (supervisor {1}); `stormlite stop {0}` stops it, and --name "
                      "runs another beside it",
                      folder.name(), answer->supervisor_pid));
    std::this_thread::sleep_for(between_tries);
  }
  throw Refused(fmt::format("{} is already running, though its supervisor does not answer", folder.name()));
}

bool is_running(const RunFolder& folder) { return !folder.try_lock(RunFolder::Hold::shared); }

Status read_status(const RunFolder& folder) {
  const auto [lock, answer] = contact(folder, RunFolder::Hold::shared, status_request, Clock::now() + status_patience);
  if (answer) return *answer;
  if (lock) return status_after_end(folder);
  Status status = stored_status(folder);
  status.stale = true;
  return status;
}

std::optional<Status> send_command(const RunFolder& folder, std::string_view request) {
  const auto [lock, answer] = contact(folder, RunFolder::Hold::shared, request, Clock::now() + command_patience);
  if (!lock && !answer)
    throw Error(fmt::format("the supervisor of {} (process {}) has not answered in {}", folder.name(),
                            stored_status(folder).supervisor_pid, format_duration(command_patience)));
  if (answer && answer->state.empty()) throw Refused(answer->error);
  return answer;
}

Exchange::Exchange(const RunFolder& folder, std::string_view request) : connection_(send_request(folder, request)) {
  if (!connection_) throw Error(folder.name() + " is not running");
}

std::optional<std::string> Exchange::next_line(Instant deadline) {
  std::optional<std::string> line = read_line(*connection_, unread_, deadline);
  ended_ = !line && Clock::now() < deadline;
  if (line && line->starts_with(R"({"error":)")) throw Refused(Status::parse(*line).error);
  return line;
}

std::optional<Status> wait_for_end(const RunFolder& folder, Instant deadline) {
  // flock() has no timeout. Most waits are short, and a long one should cost nothing.
  for (const Instant began = Clock::now();;) {
    if (const auto lock = folder.try_lock(RunFolder::Hold::shared)) return status_after_end(folder);
    const Instant now = Clock::now();
    if (now >= deadline) return std::nullopt;
    std::this_thread::sleep_for(std::clamp<Duration>((now - began) / 100, between_tries, 50ms));
  }
}

}  // namespace stormlite
