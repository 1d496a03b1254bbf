#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>
#include <sqlite3.h>

#include "runtime/components/sql/table.hpp"
#include "runtime/tuple/byte_scan.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::sql {
namespace {

constexpr int lock_wait_ms = 1000;
constexpr size_t values_per_statement = 256;
constexpr int cache_kib = 32 * 1024;

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

bool is_utf8(std::string_view text) {
  return !any_byte<int8_t>(text, [](auto byte) { return byte < 0; }) || simdjson::validate_utf8(text);
}

int bind_json(sqlite3_stmt* statement, int index, Value value) {
  const std::string json = to_json(value);
  return sqlite3_bind_text(statement, index, json.data(), static_cast<int>(json.size()), SQLITE_TRANSIENT);
}

int bind_value(sqlite3_stmt* statement, int index, Value value) {
  switch (value.type()) {
    case Type::null: return sqlite3_bind_null(statement, index);
    case Type::boolean:
    case Type::integer: return sqlite3_bind_int64(statement, index, static_cast<int64_t>(value.bits()));
    case Type::real:
      // SQLite would store NaN as null.
      return std::isnan(value.real()) ? sqlite3_bind_text(statement, index, "NaN", -1, SQLITE_STATIC)
                                      : sqlite3_bind_double(statement, index, value.real());
    case Type::list:
    case Type::object: return bind_json(statement, index, value);
    case Type::text:
    case Type::bytes: break;
  }
  const std::string_view bytes = value.content();
  const int size = static_cast<int>(bytes.size());
  return value.is(Type::text) && is_utf8(bytes)
             ? sqlite3_bind_text(statement, index, bytes.begin(), size, SQLITE_STATIC)
             : sqlite3_bind_blob(statement, index, bytes.begin(), size, SQLITE_STATIC);
}

class SqliteSink final : public Destination {
 public:
  explicit SqliteSink(const TaskInfo& task) : path_(task.options.path("path")), table_(task, false) {
    create_directories(path_.parent_path());
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(path_.c_str(), &opened,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    require(result);
    sqlite3_busy_timeout(opened, lock_wait_ms);
    // Otherwise the quoted name of a missing column is taken for text.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    try {
      set_up();
    } catch (const Unavailable&) {
      abandon_transaction();  // the first batch tries again
    }
  }

  Traits traits() const override { return {.batch_bytes = batch_bytes}; }

  void publish(Batch& batch) override {
    try {
      if (!insert_) set_up();
      if (begin(batch.id())) {
        write_all_but_the_bad(table_.fit_rows(batch), batch);
        batch.keep_rejections();
      } else {
        batch.recall_rejections();
      }
      execute("COMMIT");
    } catch (...) {
      abandon_transaction();
      throw;
    }
  }

 private:
  void set_up() {
    // In a database of our making, readers and the sink do not block each other. Another's keeps its journal mode.
    if (file_size(path_) == 0) execute("PRAGMA journal_mode = WAL");
    execute(fmt::format(
        "PRAGMA synchronous = EXTRA; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -{}; BEGIN IMMEDIATE", cache_kib));
    const size_t width = table_.columns().names().size();
    // A column with no type keeps each value as it is: the text 00123 does not become a number.
    step(prepare(table_.create(std::vector<std::string_view>(width))));
    step(prepare(table_.create_progress()));
    claim_ = prepare(table_.claim());
    Statement insert = prepare_insert(1);
    rows_per_statement_ = std::max(size_t{1}, values_per_statement / width);
    insert_many_ = prepare_insert(rows_per_statement_);
    find_rounding_columns();
    execute("COMMIT");
    insert_ = std::move(insert);
  }

  // The columns of a copy are declared by their affinity, which saves repeating SQLite's rules for that.
  void find_rounding_columns() {
    execute(fmt::format("CREATE TEMP TABLE stormlite_copy AS SELECT {} FROM {} LIMIT 0", table_.column_list(),
                        table_.name()));
    const Statement select = prepare("SELECT * FROM temp.stormlite_copy");
    std::vector<size_t> floating;
    std::vector<size_t> numeric;
    for (int i = 0; i < sqlite3_column_count(select.get()); ++i) {
      const char* declared = sqlite3_column_decltype(select.get(), i);
      const std::string_view affinity = declared == nullptr ? "" : declared;
      if (affinity == "REAL") floating.push_back(i);
      if (affinity == "INT" || affinity == "NUM") numeric.push_back(i);
    }
    table_.set_floating_columns(std::move(floating));
    table_.set_numeric_columns(std::move(numeric));
    execute("DROP TABLE temp.stormlite_copy");
  }

  // False if the database has the batch already.
  bool begin(BatchId batch) {
    execute("BEGIN IMMEDIATE");
    const std::vector<std::string> parameters = table_.claim_parameters(batch);
    int index = 0;
    for (const std::string& parameter : parameters) require(bind_value(claim_.get(), ++index, parameter));
    step(claim_);
    return sqlite3_changes(database_.get()) > 0;
  }

  Statement prepare_insert(size_t rows) {
    const std::string row = fmt::format("({})", fmt::join(std::string(table_.columns().names().size(), '?'), ", "));
    return prepare(fmt::format("INSERT INTO {} ({}) VALUES {}{}", table_.name(), table_.column_list(),
                               fmt::join(std::vector(rows, row), ", "), table_.on_conflict()));
  }

  // Many rows to a statement is much faster. If one is refused, it all starts again a row at a time.
  void write_all_but_the_bad(std::span<const Row> rows, Batch& batch) {
    if (insert_all(rows)) return;
    start_again(batch.id());
    std::vector<Row> good;
    bool in_doubt = false;
    for (const Row& row : rows) {
      if (insert(insert_, {&row, 1})) {
        good.push_back(row);
        continue;
      }
      in_doubt |= sqlite3_errcode(database_.get()) == SQLITE_ERROR;
      batch.reject(row, sqlite3_errmsg(database_.get()));
      if (in_transaction()) continue;
      // A trigger or a constraint that says ROLLBACK has taken the other rows with it.
      start_again(batch.id());
      if (!insert_all(good)) throw Unavailable(fmt::format("{} changed during a batch", path_.string()));
    }
    if (in_doubt && good.empty()) require_working_table(batch.id());
  }

  // SQLite has one code for a value that an expression cannot take and for a table that takes no row at all. With no
  // good row to tell them apart, one of nulls is tried, and taken back.
  void require_working_table(BatchId batch) {
    sqlite3_clear_bindings(insert_.get());
    sqlite3_step(insert_.get());
    if (sqlite3_reset(insert_.get()) == SQLITE_ERROR) fail(SQLITE_ERROR);
    start_again(batch);
  }

  void start_again(BatchId batch) {
    abandon_transaction();
    begin(batch);
  }

  bool insert_all(std::span<const Row> rows) {
    for (; rows.size() >= rows_per_statement_; rows = rows.subspan(rows_per_statement_))
      if (!insert(insert_many_, rows.first(rows_per_statement_))) return false;
    return std::ranges::all_of(rows, [&](const Row& row) { return insert(insert_, {&row, 1}); });
  }

  // False if a row is refused.
  bool insert(const Statement& statement, std::span<const Row> rows) {
    int index = 0;
    for (const Row& row : rows)
      for (const Value value : table_.columns().of(row.stream, row.values))
        require(bind_value(statement.get(), ++index, value));
    sqlite3_step(statement.get());
    const int result = sqlite3_reset(statement.get());
    if (result == SQLITE_CONSTRAINT || result == SQLITE_MISMATCH || result == SQLITE_TOOBIG || result == SQLITE_ERROR)
      return false;
    require(result);
    return true;
  }

  bool in_transaction() const { return sqlite3_get_autocommit(database_.get()) == 0; }
  void abandon_transaction() {
    if (in_transaction()) execute("ROLLBACK");
  }

  void execute(const std::string& sql) {
    require(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Statement prepare(const std::string& sql) {
    sqlite3_stmt* statement = nullptr;
    require(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  void step(const Statement& statement) {
    sqlite3_step(statement.get());
    require(sqlite3_reset(statement.get()));
  }

  void require(int result) const {
    if (result != SQLITE_OK) fail(result);
  }
  [[noreturn]] void fail(int result) const {
    const std::string problem = fmt::format("{}: {}", path_.string(), sqlite3_errmsg(database_.get()));
    if (result == SQLITE_BUSY) throw Unavailable(problem);
    throw Fatal(problem);
  }

  const std::filesystem::path path_;
  Table table_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  size_t rows_per_statement_ = 0;
  Statement insert_many_{nullptr, sqlite3_finalize};
  Statement claim_{nullptr, sqlite3_finalize};
  Statement insert_{nullptr, sqlite3_finalize};
};

const Registration sqlite_registration({
    .name = "sqlite",
    .section = Section::bolts,
    .summary = "Inserts or upserts each tuple in a SQLite table, exactly once",
    .options = with_table_options({{.name = "path",
                                    .kind = OptionKind::path,
                                    .help = "The database, which is made if missing",
                                    .required = true}}),
    .describe =
        [](const Proposal& proposal) {
          Shape shape = describe_table(proposal);
          shape.single_task_reason = "a SQLite database has one writer at a time";
          shape.identity["path"] = proposal.options.text("path");
          return shape;
        },
    .create = publish_to<SqliteSink>,
});

}  // namespace
}  // namespace stormlite::sql
