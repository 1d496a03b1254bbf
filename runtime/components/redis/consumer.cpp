#include "runtime/components/redis/consumer.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace stormlite::redis {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// Acknowledgements and a stop wait for a blocked read, which is therefore short.
constexpr std::string_view block_ms = "200";
// After a restart of the server every consumer looks absent, until it has had time to connect.
constexpr Duration time_to_reconnect = 3s;
// Holds what a consumer had fetched but not emitted when it stopped. Its entries are marked as idle for a month.
constexpr std::string_view released = "stormlite:released";
constexpr std::string_view month_ms = "2592000000";
constexpr size_t ids_per_command = 1000;

// XINFO's answers are lists of names and values.
Value info_field(Value info, std::string_view name) {
  return Value::of_object(info.items()).find(name).value_or(Value());
}

TupleView entries_in(Value streams) {
  return streams.is(Type::null) ? TupleView() : streams.items()[0].items()[1].items();
}

}  // namespace

Membership::Membership(const TaskInfo& task)
    : server(Server::from(task.options)),
      stream(task.options.text("stream")),
      group(task.options.text("group")),
      family(fmt::format("stormlite:{}:{}:", task.run_id, task.component)),
      name(family + std::to_string(task.index)),
      index(task.index),
      parallelism(task.parallelism),
      claim_after(std::chrono::duration_cast<milliseconds>(task.options.duration("claim_after"))) {}

Consumer::Consumer(const Membership& membership, bool start_at_end)
    : me_(membership), connection_(membership.server), connected_at_(std::chrono::steady_clock::now()) {
  try {
    show_life();
    return;
  } catch (const Refusal& refusal) {
    if (!refusal.is("NOGROUP")) throw;
  }
  try {
    connection_.ask({"XGROUP", "CREATE", me_.stream, me_.group, start_at_end ? "$" : "0", "MKSTREAM"});
  } catch (const Refusal& refusal) {
    if (!refusal.is("BUSYGROUP")) throw;  // another task was quicker
  }
}

// Reading one's pending entries counts as activity even when there are none.
void Consumer::show_life() { read_pending({UINT64_MAX, UINT64_MAX - 1}, 1); }

void Consumer::request_new(size_t count, bool waits) {
  commands_.clear();
  commands_.add({"XREADGROUP", "GROUP", me_.group, me_.name, "COUNT", std::to_string(count)}, waits ? 5 : 3);
  if (waits) commands_.arguments({"BLOCK", block_ms});
  commands_.arguments({"STREAMS", me_.stream, ">"});
  connection_.send(commands_);
}

TupleView Consumer::receive_new() { return entries_in(connection_.receive()); }

TupleView Consumer::read_pending(EntryId after, size_t count) {
  Buffer id;
  return entries_in(connection_.ask({"XREADGROUP", "GROUP", me_.group, me_.name, "COUNT", std::to_string(count),
                                     "STREAMS", me_.stream, after.format(id)}));
}

std::vector<std::string> Consumer::pending_ids(std::string_view consumer, std::string_view from, size_t count) {
  std::vector<std::string> ids;
  const Value pending =
      connection_.ask({"XPENDING", me_.stream, me_.group, from, "+", std::to_string(count), consumer});
  if (pending.is(Type::list))
    for (const Value entry : pending.items()) ids.emplace_back(entry.items()[0].text());
  return ids;
}

Value Consumer::transfer(std::span<const std::string> ids, std::string_view to, milliseconds least_idle,
                         std::initializer_list<std::string_view> options) {
  if (ids.empty()) return Value::of_list({});
  commands_.clear();
  commands_.add({"XCLAIM", me_.stream, me_.group, to, std::to_string(least_idle.count())}, ids.size() + options.size());
  for (const std::string& id : ids) commands_.argument(id);
  commands_.arguments(options);
  connection_.send(commands_);
  return connection_.receive();
}

Consumer::Claim Consumer::claim(const Census::Absentee& absentee, size_t count) {
  const std::vector<std::string> ids = pending_ids(absentee.name, "-", count);
  return {transfer(ids, me_.name, absentee.least_idle, {}).items(), ids.size()};
}

void Consumer::release_all_but(const IdSet& kept) {
  for (std::string from = "-";;) {
    std::vector<std::string> ids = pending_ids(me_.name, from, ids_per_command);
    if (ids.empty()) return;
    from = "(" + ids.back();
    std::erase_if(ids, [&](const std::string& id) { return kept.contains(EntryId::parse(id)); });
    transfer(ids, released, 0ms, {"IDLE", month_ms, "JUSTID"});
  }
}

// In several commands, so that Redis works on one while the next is encoded, and serves others in between.
void Consumer::acknowledge(const IdRuns& ids) {
  size_t left = 0;
  for (const IdRun& run : ids) left += run.count;
  size_t room = 0;
  size_t sent = 0;
  Buffer text;
  for (const auto& [first, length] : ids) {
    for (uint64_t i = 0; i < length; ++i, --left) {
      if (room == 0) {
        commands_.clear();
        commands_.add({"XACK", me_.stream, me_.group}, room = std::min(left, ids_per_command));
      }
      commands_.argument(EntryId{first.time, first.sequence + i}.format(text));
      if (--room > 0) continue;
      connection_.send(commands_);
      ++sent;
    }
  }
  for (; sent > 0; --sent) connection_.receive();
}

std::optional<Census::Absentee> Consumer::judge(std::string_view consumer, milliseconds idle) const {
  if (consumer.starts_with(me_.family)) {
    // A task of this spout returns by itself, unless the parallelism has shrunk.
    size_t index = 0;
    std::from_chars(consumer.begin() + me_.family.size(), consumer.end(), index);
    if (index < me_.parallelism || index % me_.parallelism != me_.index) return std::nullopt;
    return Census::Absentee{std::string(consumer), 0ms};
  }
  const bool is_dead = idle >= me_.claim_after && std::chrono::steady_clock::now() - connected_at_ >= time_to_reconnect;
  if (!is_dead && consumer != released) return std::nullopt;
  return Census::Absentee{std::string(consumer), me_.claim_after};
}

Census Consumer::take_census() {
  show_life();
  Census census;
  for (const Value consumer : connection_.ask({"XINFO", "CONSUMERS", me_.stream, me_.group}).items()) {
    const std::string_view name = info_field(consumer, "name").text();
    const int64_t pending = info_field(consumer, "pending").integer();
    if (name == me_.name) census.own_pending = pending;
    if (pending == 0) continue;
    if (auto absentee = judge(name, milliseconds(info_field(consumer, "idle").integer())))
      census.absentees.push_back(std::move(*absentee));
  }

  measure_backlog(census);
  return census;
}

void Consumer::measure_backlog(Census& census) {
  // The stream first: others may read meanwhile, which then hides a gap but never makes one up.
  const Value stream = connection_.ask({"XINFO", "STREAM", me_.stream});
  if (!info_field(stream, "entries-added").is(Type::integer)) return;  // before Redis 7
  const int64_t length = info_field(stream, "length").integer();
  const int64_t removed = info_field(stream, "entries-added").integer() - length;
  const EntryId first = EntryId::parse(info_field(stream, "recorded-first-entry-id").text());
  const EntryId last = EntryId::parse(info_field(stream, "last-generated-id").text());

  for (const Value group : connection_.ask({"XINFO", "GROUPS", me_.stream}).items()) {
    if (info_field(group, "name").text() != me_.group) continue;
    const EntryId delivered = EntryId::parse(info_field(group, "last-delivered-id").text());
    const Value read = info_field(group, "entries-read");
    if (delivered >= last) census.lag = 0;
    if (delivered < first) census.lag = length;
    if (!read.is(Type::integer)) return;
    if (delivered == last) never_read_ = removed + length - read.integer();
    if (delivered < last && (length == 0 || delivered < first)) {
      census.trimmed_unread = std::max<int64_t>(0, removed - read.integer() - never_read_);
      never_read_ += census.trimmed_unread;
    }
    if (delivered < last) census.lag = std::clamp<int64_t>(removed + length - read.integer() - never_read_, 0, length);
  }
}

}  // namespace stormlite::redis
