#include <atomic>
#include <fstream>
#include <mutex>
#include <random>

#include "tests/unit/components/publishing/sink_driver.hpp"

namespace stormlite {
namespace {

using Numbers = std::vector<int64_t>;

bool is_bad(int64_t number) { return number % 10 == 7; }

struct Server {
  bool takes_each_batch_once = false;
  std::atomic<bool> down = false;
  std::atomic<bool> crash_after_next_commit = false;
  std::atomic<int> batches_until_down = -1;

  Destination* client = nullptr;

  std::mutex mutex;  // a test that reads the rest has waited for the sink first
  Numbers rows;
  std::map<size_t, BatchId> progress;

  struct Client : Destination {
    explicit Client(Server& to) : server(to) { server.client = this; }
    Traits traits() const override { return {.name = "the server", .batch_rows = 3}; }
    void publish(Batch& batch) override {
      const std::lock_guard lock(server.mutex);
      if (server.batches_until_down-- == 0) server.down = true;
      if (server.down) throw Unavailable("the server is down");
      BatchId& last = server.progress[batch.id().writer];
      if (server.takes_each_batch_once && batch.id() <= last) return batch.recall_rejections();
      for (const Row& row : batch.rows())
        if (const int64_t number = row.values[0].integer(); is_bad(number))
          batch.reject(row, "bad");
        else
          server.rows.push_back(number);
      batch.keep_rejections();
      last = batch.id();
      if (server.crash_after_next_commit.exchange(false)) throw Error("crash");
    }
    Server& server;
  };
};

struct Fixture {
  Fixture() { sink.restart(); }
  void apply(const Numbers& numbers) {
    for (const int64_t number : numbers) sink.apply(number);
  }
  void until_outage() {
    sink.poll_until([&] { return !sink.tasks[0].obstacle.empty(); });
  }
  void leave_unpublished(const Numbers& numbers) {
    server.down = true;
    apply(numbers);
    sink.checkpoint();
    until_outage();
    sink.tasks.clear();
    server.down = false;
  }

  Server server;
  SinkDriver sink{[this] { return std::make_unique<Server::Client>(server); }};
};

TEST_CASE_METHOD(Fixture, "output waits for its commit, and asks for one") {
  sink.poll();
  CHECK_FALSE(sink.tasks[0].wants_checkpoint);
  apply({1, 2, 3, 4});
  CHECK(sink.tasks[0].wants_checkpoint);
  sink.save();
  sink.restart();
  apply({5});
  sink.settle();
  CHECK(server.rows == Numbers{5});
}

TEST_CASE_METHOD(Fixture, "a restart repeats no batch that was published") {
  server.batches_until_down = 1;
  apply({1, 2, 3, 4, 5});
  sink.checkpoint();
  until_outage();
  sink.restart();
  server.down = false;
  sink.settle();
  sink.restart();
  sink.settle();
  CHECK(server.rows == Numbers{1, 2, 3, 4, 5});
}

TEST_CASE_METHOD(Fixture, "an outage is back-pressure with a reason, until it ends") {
  server.down = true;
  apply({1});
  sink.checkpoint();
  until_outage();
  CHECK(sink.tasks[0].obstacle == "the server is down");
  CHECK_FALSE(sink.tasks[0].accepting);
  CHECK_FALSE(sink.tasks[0].bolt().settled());
  CHECK(sink.tasks[0].bolt().oldest_unpublished() == CheckpointId{1});
  server.down = false;
  sink.settle();
  CHECK_FALSE(sink.tasks[0].bolt().oldest_unpublished());
  CHECK(sink.tasks[0].obstacle.empty());
  CHECK(sink.tasks[0].accepting);
}

TEST_CASE_METHOD(Fixture, "a server that does not answer fills the spool only so far, and is named") {
  const std::lock_guard stuck(server.mutex);
  int64_t taken = 0;
  for (; sink.tasks[0].accepting && taken < 1000; ++taken) sink.apply(0);
  CHECK(taken == 48);
  sink.checkpoint();
  sink.tasks[0].time += std::chrono::minutes(1);
  sink.poll();
  CHECK(sink.tasks[0].obstacle == "waiting for the server");
  server.client->note_progress();
  sink.poll();
  CHECK(sink.tasks[0].obstacle.empty());
}

TEST_CASE_METHOD(Fixture, "a damaged, shortened or missing segment is a failure, not a gap") {
  leave_unpublished({1, 2});
  const std::filesystem::path segment = sink.folder / "0-1.segment";
  SECTION("damaged") { std::fstream(segment).seekp(25).put('x'); }
  SECTION("shortened") { resize_file(segment, file_size(segment) - 1); }
  SECTION("missing") { remove(segment); }
  sink.restart();
  CHECK_THROWS_AS(sink.settle(), Fatal);
  CHECK(server.rows.empty());
}

TEST_CASE_METHOD(Fixture, "unpublished rows are not passed off under other field names") {
  leave_unpublished({1});
  CHECK_THROWS_AS(sink.restart(1, "renamed"), Error);
  sink.restart();
  sink.settle();
  CHECK_NOTHROW(sink.restart(1, "renamed"));
}

TEST_CASE_METHOD(Fixture, "through crashes and rescaling each row ends once, and each key stays in order") {
  const unsigned seed = GENERATE(range(0U, 60U));
  CAPTURE(seed);
  std::mt19937 dice(seed);
  constexpr int64_t keys = 6;
  server.takes_each_batch_once = true;
  int64_t next = 0;
  int64_t committed = 0;
  const auto crash = [&] {
    sink.restart(1 + dice() % 3);
    next = committed;
  };
  for (int step = 0; step < 40; ++step) {
    for (auto left = dice() % 12; left > 0; --left, ++next) sink.apply(next, next % keys % sink.tasks.size());
    if (dice() % 5 == 0) server.crash_after_next_commit = true;
    // Of ten rounds, one dies after saving, one after the commit, and one after hearing of it.
    const auto fate = dice() % 10;
    sink.save();
    if (fate > 0) {
      sink.commit();
      committed = next;
    }
    if (fate > 1) sink.announce();
    try {
      if (dice() % 3 == 0 && fate > 1)
        sink.poll_until([&] { return sink.tasks[0].wants_checkpoint || sink.tasks[0].bolt().settled(); });
      if (fate <= 2) crash();
    } catch (const Fatal&) {
      crash();
    }
  }
  sink.tasks.clear();
  server.crash_after_next_commit = false;
  crash();
  sink.settle();
  sink.checkpoint();

  Numbers good;
  Numbers bad;
  for (int64_t number = 0; number < committed; ++number) (is_bad(number) ? bad : good).push_back(number);
  for (Numbers* numbers : {&good, &server.rows})
    std::ranges::stable_sort(*numbers, {}, [](int64_t number) { return number % keys; });
  std::ranges::sort(sink.dead_letters);
  CHECK(server.rows == good);
  CHECK(sink.dead_letters == bad);
  CHECK(is_empty(sink.folder));
}

}  // namespace
}  // namespace stormlite
