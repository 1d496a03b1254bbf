#include "runtime/run/store_tables.hpp"

#include <random>

#include <fmt/core.h>

#include "runtime/tuple/hash.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

// The seed ties the bytes to their row, so that intact bytes in the wrong place fail too.
uint64_t chunk_checksum(const TaskKey& key, uint64_t number, uint64_t checkpoint, std::string_view bytes) {
  return hash_bytes(bytes, hash_bytes(fmt::format("{}:{}:{}:{}", key.component, key.index, number, checkpoint)));
}

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

struct TimedLetter {
  double time;
  DeadLetter letter;
};

}  // namespace

Store::Tables::Tables(const std::filesystem::path& file) : seal_(file), database_(file) {
  // The seal is read before the manifest: beside a running supervisor, the other order could put it ahead.
  if (const uint64_t sealed = seal_.generation(); sealed == Seal::no_store)
    create();
  else
    check_against_seal(sealed);
  database_.trust();
}

void Store::Tables::create() {
  static const std::string set_format = fmt::format("PRAGMA user_version = {}", store_format);
  database_.run("PRAGMA journal_mode = WAL");
  Database::Transaction transaction(database_, Database::Transaction::Access::write);
  database_.run(set_format);
  database_.run("CREATE TABLE manifest (id INTEGER PRIMARY KEY, checksum, bytes)");
  database_.run("CREATE TABLE states (component, task, bytes, UNIQUE (component, task))");
  database_.run("CREATE TABLE chunks (component, task, number, checkpoint, checksum, bytes)");
  database_.run("CREATE UNIQUE INDEX chunks_in_order ON chunks (component, task, checkpoint, number)");
  database_.run("CREATE TABLE dead_letters (id INTEGER PRIMARY KEY, component, retryable, marked, checksum, bytes)");
  database_.run("CREATE INDEX marked_dead_letters ON dead_letters (marked, id)");
  const Manifest manifest{.generation = Seal::no_store + 1, .run_id = new_run_id()};
  write_manifest(manifest);
  transaction.commit();
  seal_.advance_to(manifest.generation);
  seal_.sync();
}

void Store::Tables::check_against_seal(uint64_t sealed) {
  const uint64_t format = database_.number("PRAGMA user_version");
  if (format == 0) damaged("it or its write-ahead log has been emptied");
  if (format != store_format)
    damaged(fmt::format("it says that it has format {}, and this stormlite reads format {}", format, store_format));
  if (const uint64_t found = read_manifest().generation; found < sealed)
    damaged(
        fmt::format("it has {} of the {} commits that were made, so it or its write-ahead log was truncated, "
                    "corrupted or replaced",
                    found, sealed));
}

Manifest Store::Tables::read_manifest() {
  Database::Rows row = database_.query("SELECT checksum, bytes FROM manifest WHERE id = 1");
  if (!row.next()) damaged("its manifest is missing");
  if (hash_bytes(row.bytes(1)) != row.integer(0)) damaged("its manifest fails its checksum");
  return unpacked<Manifest>(row.bytes(1));
}

void Store::Tables::write_manifest(const Manifest& manifest) {
  const std::string bytes = packed(manifest);
  database_.run("REPLACE INTO manifest VALUES (1, ?, ?)", {hash_bytes(bytes), bytes});
}

void Store::Tables::change(const std::function<void(Manifest&)>& edit) {
  Database::Transaction transaction(database_, Database::Transaction::Access::write);
  Manifest manifest = read_manifest();
  edit(manifest);
  write_manifest(manifest);
  transaction.commit();
}

void Store::Tables::change_and_seal(const std::function<void(Manifest&)>& edit) {
  uint64_t generation = 0;
  change([&](Manifest& manifest) {
    edit(manifest);
    generation = ++manifest.generation;
  });
  seal_.advance_to(generation);
}

SavedTask Store::Tables::read_task(const TaskKey& key, const TaskRecord& record) {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds) damaged(fmt::format("the state of {}:{} {}", key.component, key.index, otherwise));
  };
  Database::Rows state =
      database_.query("SELECT bytes FROM states WHERE component = ? AND task = ?", {key.component, key.index});
  require(state.next(), "is missing");
  SavedTask saved{.state = std::string(state.bytes(0))};
  require(hash_bytes(saved.state) == record.state_checksum, "fails its checksum");

  Database::Rows chunks = database_.query(
      "SELECT checkpoint, checksum, bytes FROM chunks WHERE component = ? AND task = ? ORDER BY checkpoint, number",
      {key.component, key.index});
  for (uint64_t number = record.first_chunk; number < record.next_chunk; ++number) {
    require(chunks.next(), "has a chunk missing");
    require(chunk_checksum(key, number, chunks.integer(0), chunks.bytes(2)) == chunks.integer(1),
            "has a chunk that is missing or fails its checksum");
    saved.chunks.emplace_back(chunks.bytes(2));
  }
  return saved;
}

void Store::Tables::write_task(const TaskKey& key, TaskRecord& record, CheckpointId checkpoint,
                               const Snapshot& snapshot) {
  if (const uint64_t checksum = hash_bytes(snapshot.saved.state); checksum != record.state_checksum) {
    database_.run("INSERT INTO states VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET bytes = excluded.bytes",
                  {key.component, key.index, snapshot.saved.state});
    record.state_checksum = checksum;
  }
  if (snapshot.drop_chunks_before)
    record.first_chunk += database_.run("DELETE FROM chunks WHERE component = ? AND task = ? AND checkpoint < ?",
                                        {key.component, key.index, number_of(*snapshot.drop_chunks_before)});
  for (const std::string& chunk : snapshot.saved.chunks) {
    const uint64_t number = record.next_chunk++;
    database_.run("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)",
                  {key.component, key.index, number, number_of(checkpoint),
                   chunk_checksum(key, number, number_of(checkpoint), chunk), chunk});
  }
}

void Store::Tables::erase_tasks(const std::string& component) {
  database_.run("DELETE FROM states WHERE component = ?", {component});
  database_.run("DELETE FROM chunks WHERE component = ?", {component});
}

void Store::Tables::add_dead_letter(Manifest& manifest, const DeadLetter& letter) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const std::string bytes = packed(TimedLetter{now.count(), letter});
  const int64_t id = ++manifest.last_dead_letter;
  const int64_t retryable = letter.kind == DeadLetter::Kind::unreadable ? 0 : 1;
  manifest.dead_letters += database_.run("INSERT INTO dead_letters VALUES (?, ?, ?, 0, ?, ?)",
                                         {id, letter.component, retryable, hash_bytes(bytes, id), bytes});
}

uint64_t Store::Tables::erase_dead_letter(DeadLetterId id) {
  return database_.run("DELETE FROM dead_letters WHERE id = ?", {number_of(id)});
}

void Store::Tables::note_taken(DeadLetterId id) {
  database_.run("UPDATE dead_letters SET marked = ? WHERE id = ?", {int64_t{number_of(Which::taken)}, number_of(id)});
}

uint64_t Store::Tables::erase_taken_except(Undecided undecided) {
  uint64_t erased = 0;
  for (const StoredDeadLetter& stored : read_dead_letters({}, SIZE_MAX, Which::taken))
    if (!undecided.extract({stored.letter.component, hash_bytes(stored.letter.payload)}))
      erased += erase_dead_letter(stored.id);
  return erased;
}

std::vector<StoredDeadLetter> Store::Tables::read_dead_letters(DeadLetterId after, size_t most, Which which) {
  Database::Rows rows =
      which == Which::all
          ? database_.query("SELECT id, marked, checksum, bytes FROM dead_letters WHERE id > ? ORDER BY id",
                            {number_of(after)})
          : database_.query(
                "SELECT id, marked, checksum, bytes FROM dead_letters WHERE marked = ? AND id > ? ORDER BY id",
                {int64_t{number_of(which)}, number_of(after)});
  std::vector<StoredDeadLetter> letters;
  while (letters.size() < most && rows.next()) {
    const uint64_t id = rows.integer(0);
    if (hash_bytes(rows.bytes(3), id) != rows.integer(2)) damaged(fmt::format("dead letter {} fails its checksum", id));
    auto [time, letter] = unpacked<TimedLetter>(rows.bytes(3));
    letters.push_back({static_cast<DeadLetterId>(id), time, rows.integer(1) != 0, std::move(letter)});
  }
  return letters;
}

}  // namespace stormlite
