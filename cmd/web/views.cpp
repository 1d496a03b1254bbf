#include "cmd/web/views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "runtime/run/client.hpp"
#include "runtime/run/store.hpp"

namespace stormlite::web {
namespace {

using Json = nlohmann::json;
using namespace std::chrono_literals;

constexpr size_t most_events = 200;
constexpr size_t most_dead_letters = 50;
constexpr size_t longest_text = 4000;
constexpr int traces_a_second = 2;
constexpr auto longest_tracing = 60s;  // it costs throughput, so a forgotten or frozen page must not keep it on

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }
Response json_response(std::string body) { return {.body = std::move(body), .type = "application/json"}; }

Instant after(Duration wait) { return std::chrono::steady_clock::now() + wait; }

std::string shortened(const std::string& text) {
  return text.size() <= longest_text ? text : text.substr(0, longest_text) + "…";
}

Json describe(const StoredDeadLetter& stored) {
  const DeadLetter& letter = stored.letter;
  return {{"id", number_of(stored.id)},
          {"time", stored.time},
          {"from", letter.place.empty() ? letter.component : letter.place},
          {"bolt", letter.bolt},
          {"error", shortened(letter.error)},
          {"record", shortened(letter.record)},
          {"retryable", letter.kind != DeadLetter::Kind::unreadable},
          {"marked", stored.marked_for_retry}};
}

}  // namespace

Response topologies_view() { return json_response(dump(RunFolder::names())); }

Response status_view(const RunFolder& folder) {
  const Status status = read_status(folder);
  // By the clock that stamps the events; the browser may be on another machine.
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return json_response(fmt::format(R"({{"now":{},"stale":{},"status":{}}})", now.count(), status.stale, status.json));
}

Response dead_letters_view(const RunFolder& folder) {
  Json letters = Json::array();
  if (Store::exists(folder.store_file()))
    for (const StoredDeadLetter& stored : Store(folder.store_file()).dead_letters({}, most_dead_letters))
      letters.push_back(describe(stored));
  return json_response(dump(letters));
}

Response trace_view(const RunFolder& folder, const std::string& match) {
  if (!is_running(folder)) throw Refused(folder.name() + " is not running");
  Json request{{"command", "trace"}, {"rate", traces_a_second}};
  if (!match.empty()) request["match"] = match;
  const auto exchange = std::make_shared<Exchange>(folder, dump(request));
  if (!exchange->next_line(after(10s))) throw Error("the supervisor does not answer");
  // The empty line of a quiet second is how we learn that the client has gone, and so stop the tracing.
  return {.type = "application/jsonl", .stream = [exchange](const Response::Send& send) {
            for (const Instant end = after(longest_tracing); !exchange->has_ended() && after(0s) < end;)
              send(exchange->next_line(after(1s)).value_or("") + '\n');
          }};
}

Response RecentEvents::view(const RunFolder& folder, uint64_t seen) {
  const std::lock_guard lock(mutex_);
  Tail& tail = tails_.try_emplace(folder.name(), Tail{LineLogReader(folder.events_file())}).first->second;
  tail.reader.read([&](const LogLine& event) {
    ++tail.seen;
    tail.latest.push_back(event.json);
    if (tail.latest.size() > most_events) tail.latest.pop_front();
  });
  const auto news =
      static_cast<ptrdiff_t>(std::min<uint64_t>(tail.seen - std::min(seen, tail.seen), tail.latest.size()));
  return json_response(fmt::format(R"({{"seen":{},"events":[{}]}})", tail.seen,
                                   fmt::join(tail.latest.end() - news, tail.latest.end(), ",")));
}

}  // namespace stormlite::web
