#include "runtime/run/store.hpp"

#include <random>

#include "runtime/run/database.hpp"
#include "runtime/run/manifest.hpp"
#include "runtime/sdk/file.hpp"
#include "runtime/tuple/hash.hpp"
#include "runtime/tuple/pack.hpp"
#include "tests/catch.hpp"
#include "tests/unit/run/scratch.hpp"

namespace stormlite {
namespace {

namespace fs = std::filesystem;

// A store of one spout, beside a plain model of what it should hold.
struct ModelledStore : Scratch {
  struct Task {
    std::string state;
    std::multimap<CheckpointId, std::string> chunks;
  };

  explicit ModelledStore(unsigned seed) : random(seed) { rescale(2); }

  void rescale(size_t tasks) {
    topology.components = {{.name = "lines", .type = &type, .shape = {.role = Role::spout}, .parallelism = tasks}};
    if (tasks != model.size()) model.assign(tasks, {});
  }

  std::string bytes(size_t most) {
    std::string text(random() % (most + 1), '\0');
    for (char& byte : text) byte = static_cast<char>(random());
    return text;
  }

  void commit() {
    const auto checkpoint = static_cast<CheckpointId>(++last);
    std::vector<Snapshot> snapshots;
    for (Task& task : model) {
      Snapshot& snapshot = snapshots.emplace_back(Snapshot{.task = static_cast<TaskId>(snapshots.size() + 1)});
      snapshot.saved.state = task.state = bytes(3);
      if (random() % 4 == 0) {
        snapshot.drop_chunks_before = static_cast<CheckpointId>(last - random() % last);
        task.chunks.erase(task.chunks.begin(), task.chunks.lower_bound(*snapshot.drop_chunks_before));
      }
      for (size_t count = random() % 3; count > 0; --count)
        snapshot.saved.chunks.push_back(task.chunks.emplace(checkpoint, bytes(6000))->second);
      if (random() % 3 == 0)
        snapshot.dead_letters.push_back({.component = "lines", .error = errors.emplace_back(bytes(50))});
    }
    store->commit(checkpoint, Layout(topology), snapshots);
  }

  bool matches(const Store& found) const {
    found.verify();
    std::vector<SavedTask> expected;
    for (const Task& task : model) {
      expected.push_back({.state = task.state});
      for (const auto& [checkpoint, chunk] : task.chunks) expected.back().chunks.push_back(chunk);
    }
    std::vector<std::string> stored_errors;
    found.visit_dead_letters([&](const StoredDeadLetter& stored) { stored_errors.push_back(stored.letter.error); });
    return packed(found.load("lines")) == packed(expected) && stored_errors == errors &&
           number_of(found.last_checkpoint()) == last;
  }

  // Damages a copy of the files as they are now, which is what kill -9 leaves. True if that is noticed.
  bool notices(const std::function<void(const fs::path& folder)>& damage) const {
    const Scratch copy;
    fs::copy(path, copy.path);
    damage(copy.path);
    try {
      if (!matches(Store(copy.path / "checkpoint.db"))) FAIL("it holds something else, and gave no error");
      return false;
    } catch (const DamagedStore&) {
      return true;
    }
  }

  void reopen() {
    store.reset();
    store.emplace(path / "checkpoint.db");
  }

  std::mt19937 random;
  ComponentType type{.name = "file"};
  Topology topology;
  std::vector<Task> model;
  std::vector<std::string> errors;
  uint64_t last = 0;
  std::optional<Store> store{std::in_place, path / "checkpoint.db"};
};

TEST_CASE("a store gives back what was committed, through drops, rescaling and reopening") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  CAPTURE(seed);
  ModelledStore subject(seed);
  for (int round = 0; round < 60; ++round) {
    if (round % 13 == 12) subject.rescale(1 + subject.random() % 4);
    subject.commit();
    if (round % 17 == 16) subject.reopen();
    REQUIRE(subject.matches(*subject.store));
  }
  CHECK(subject.store->load("another").empty());
}

TEST_CASE("a flipped bit or a cut file is an error or harmless, never another checkpoint") {
  const std::string name = GENERATE("checkpoint.db", "checkpoint.db-wal", "checkpoint.seal");
  ModelledStore subject(4);
  for (int round = 0; round < 12; ++round) {
    if (round == 8) subject.reopen();  // so that both the database and its log hold commits
    subject.commit();
  }
  REQUIRE_FALSE(subject.notices([](const fs::path&) {}));
  CHECK(subject.notices([&](const fs::path& folder) { fs::remove(folder / name); }));
  CHECK(subject.notices([&](const fs::path& folder) { fs::resize_file(folder / name, 0); }));
  int noticed = 0;
  for (int round = 0; round < 60; ++round) {
    const size_t offset = subject.random() % fs::file_size(subject.path / name);
    CAPTURE(name, round, offset);
    noticed += subject.notices([&](const fs::path& folder) {
      const File file = File::open(folder / name, O_RDWR);
      if (round % 4 == 0) return file.truncate(offset);
      file.write_at(offset, std::string(1, static_cast<char>(file.read_at(offset, 1)[0] ^ (1 << round % 8))));
    });
  }
  CHECK(noticed > 0);
}

TEST_CASE("a missing row, or another format, is noticed") {
  ModelledStore subject(5);
  for (int round = 0; round < 10; ++round) subject.commit();
  for (const char* sql :
       {"DELETE FROM chunks WHERE rowid = (SELECT min(rowid) FROM chunks)",
        "DELETE FROM chunks WHERE rowid = (SELECT max(rowid) FROM chunks)", "DELETE FROM states WHERE task = 1",
        "DELETE FROM dead_letters WHERE id = 2", "DELETE FROM manifest", "PRAGMA user_version = 1000"}) {
    CAPTURE(sql);
    CHECK(
        subject.notices([&](const fs::path& folder) { REQUIRE_NOTHROW(Database(folder / "checkpoint.db").run(sql)); }));
  }
}

TEST_CASE("a dead letter marked by a command stays until its retry is decided") {
  ModelledStore subject(6);
  subject.rescale(1);
  const Layout layout(subject.topology);
  Store& supervisor = *subject.store;
  Snapshot snapshot{.task = TaskId{1}};
  snapshot.dead_letters = {
      {.component = "lines", .payload = "a"}, {.kind = DeadLetter::Kind::unreadable}, {.payload = "c"}};
  supervisor.commit(CheckpointId{1}, layout, {&snapshot, 1});
  CHECK(supervisor.retries({}, 10).empty());

  CHECK(Store(subject.path / "checkpoint.db").mark_for_retry({}) == 2);
  const std::vector<Retry> first = supervisor.retries({}, 1);
  REQUIRE(first.size() == 1);
  CHECK(first[0].letter.payload == "a");
  CHECK(supervisor.retries(first[0].id, 10).at(0).letter.payload == "c");

  snapshot = {.task = TaskId{1}, .retried = {first[0].id}, .still_retrying = {hash_bytes("a")}};
  supervisor.commit(CheckpointId{2}, layout, {&snapshot, 1});
  CHECK(supervisor.dead_letter_count() == 3);
  CHECK(supervisor.retries({}, 10).size() == 1);

  snapshot = {.task = TaskId{1}};
  supervisor.commit(CheckpointId{3}, layout, {&snapshot, 1});
  CHECK(supervisor.dead_letter_count() == 2);
  CHECK(supervisor.retries({}, 10).size() == 1);
}

}  // namespace
}  // namespace stormlite
