#include "runtime/storm/host/host_context.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "runtime/storm/host/host.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite::storm {
namespace {

using Clock = std::chrono::steady_clock;

// Storm 2 casts "task" to a Long, and its JSON parser gives a small number as an Integer, which ends the worker. It
// then keeps only the low 32 bits.
constexpr int64_t makes_a_java_long = int64_t{1} << 32;

volatile std::sig_atomic_t is_terminated = 0;

}  // namespace

std::unique_ptr<Component> HostContext::start() {
  std::filesystem::create_directories(info().data_folder);
  File::open(assignment_.pid_folder / std::to_string(::getpid()), O_WRONLY | O_CREAT);
  std::unique_ptr<Component> component = assignment_.component().type->create(*this);
  // Storm ends a child with SIGTERM, and the component may have something to close.
  std::signal(SIGTERM, [](int /*number*/) { is_terminated = 1; });
  parent_.send(fmt::format(R"({{"pid":{}}})", ::getpid()));
  for (const std::string& text : std::exchange(early_reports_, {})) parent_.log(LogLevel::warning, text);
  last_word_ = Clock::now();
  flush();
  return component;
}

void HostContext::wait(Instant latest, bool for_requests) {
  constexpr Duration longest = std::chrono::seconds(1);
  const bool has_work = for_requests && parent_.has_request();
  const Duration left =
      std::clamp(std::min(latest, std::exchange(wake_at_, never)) - Clock::now(), Duration(), longest);
  const short events = for_requests && !has_work ? POLLIN : 0;
  std::array<pollfd, 2> waits{{{.fd = wakeups_.fd(), .events = POLLIN}, {.fd = parent_.fd(), .events = events}}};
  ::poll(waits.data(), waits.size(), has_work ? 0 : std::chrono::ceil<std::chrono::milliseconds>(left).count());
  if (waits[0].revents != 0) wakeups_.collect();
  if ((waits[1].revents & POLLIN) != 0)
    parent_.receive();
  else if (is_terminated != 0 || (waits[1].revents != 0 && !has_work))
    parent_.leave();
  now_ = Clock::now();
}

void HostContext::flush() {
  parent_.pass_on_printed_text();
  if (parent_.flush()) last_word_ = Clock::now();
}

// Any message is a sign of life, and a heartbeat's answer may be waiting behind tuples.
void HostContext::extend_timeout() {
  if (last_word_ == never || Clock::now() - last_word_ < info().hang_timeout / 4) return;
  parent_.log(LogLevel::trace, "busy");
  flush();
}

void HostContext::check(const Emission& emission) const {
  const std::string& name = info().component;
  const Stream& stream = checked_stream(name, info().streams, emission.stream, emission.values.size());
  check_tuple_size(emission.values.encoded().size());

  bool has_readers = false;
  for (const Subscription& reader : info().subscriptions) {
    if (reader.from != name || reader.stream != stream.name) continue;
    has_readers = true;
    if (reader.grouping == "direct" && !emission.direct_to) throw_no_task_named(name, stream);
    if (reader.grouping != "direct" || !emission.direct_to) continue;
    const Neighbour& to = *std::ranges::find(info().components, reader.to, &Neighbour::name);
    if (static_cast<size_t>(number_of(*emission.direct_to) - number_of(to.first_task)) < to.parallelism) return;
  }
  if (emission.direct_to && has_readers) throw_no_direct_subscription(name, stream, *emission.direct_to);
}

void HostContext::emit(const Emission& emission, std::string_view tracking) {
  check(emission);
  send_emit(info().streams[number_of(emission.stream)].name, emission, tracking);
}

void HostContext::send_emit(std::string_view stream, const Emission& emission, std::string_view tracking) {
  const bool asks = emission.receivers != nullptr && !emission.direct_to;
  Buffer& to = parent_.outgoing();
  const size_t start = to.size();
  try {
    to.append(R"({"command":"emit",)");
    to.append(tracking);
    to.append(R"("stream":)");
    append_json(to, stream);
    if (emission.direct_to) {
      to.append(R"(,"task":)");
      append_json(to, number_of(*emission.direct_to) + (assignment_.parent_is_storm ? makes_a_java_long : 0));
    }
    to.append(R"(,"tuple":)");
    append_json(to, Value::of_list(emission.values));
  } catch (const Error&) {
    to.truncate(start);
    throw;
  }
  parent_.send(asks ? "}" : R"(,"need_task_ids":false})");
  if (asks) parent_.await_task_ids(*emission.receivers);
  if (emission.receivers != nullptr && emission.direct_to) emission.receivers->push_back(*emission.direct_to);
}

void HostContext::dead_letter(std::string_view error, std::string_view record_json, std::string_view tracking) {
  const std::string letter = fmt::format(R"({{"component":{},"error":{},"record":{}}})", to_json(info().component),
                                         to_json(masked_text(std::string(error))), record_json);
  if (assignment_.emits_dead_letters)
    send_emit(dead_letter_stream, {TupleBuilder{info().component, letter}.view()}, tracking);
  else
    parent_.log(LogLevel::error, "dead letter: " + letter);
  parent_.report_error(fmt::format("a dead letter: {}", error));
}

void HostContext::report(std::string_view kind, std::string_view text) {
  std::string line = fmt::format("{}: {}", kind, text);
  last_word_ == never ? early_reports_.push_back(std::move(line)) : parent_.log(LogLevel::warning, line);
}

void HostContext::set_obstacle(std::string_view text) {
  if (std::exchange(obstacle_, text) != text && !text.empty()) report("held up", text);
}

void HostContext::stop_topology(std::string_view why) {
  throw Fatal(fmt::format("it wants the topology to stop, which only `storm kill` can do: {}", why));
}

}  // namespace stormlite::storm
