#include "runtime/run/database.hpp"

#include <cerrno>

#include <fmt/core.h>
#include <sqlite3.h>

namespace stormlite {
namespace {

constexpr int busy_timeout_ms = 60'000;

int bind_value(sqlite3_stmt* statement, int position, std::string_view bytes) {
  // A null pointer would be bound as NULL.
  return sqlite3_bind_blob64(statement, position, bytes.empty() ? "" : bytes.data(), bytes.size(), SQLITE_STATIC);
}

int bind_value(sqlite3_stmt* statement, int position, uint64_t number) {
  return sqlite3_bind_int64(statement, position, static_cast<int64_t>(number));
}

}  // namespace

DamagedStore::DamagedStore(const std::filesystem::path& file, std::string_view how)
    : Error(fmt::format("the checkpoint in {} is damaged: {}. Restore its folder, or start again with --fresh",
                        file.string(), how)) {}

Database::Database(std::filesystem::path file) : file_(std::move(file)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(file_.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  connection_.reset(connection);
  check(result);
  sqlite3_busy_timeout(connection, busy_timeout_ms);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  run("PRAGMA synchronous = FULL");
  run("PRAGMA cell_size_check = ON");
  run("PRAGMA journal_size_limit = 67108864");
  run("PRAGMA secure_delete = OFF");  // Debian's default would write zeros over every dropped chunk
}

void Database::trust() { sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr); }

Database::Rows Database::query(std::string_view sql, Values values) {
  auto& statement = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!statement) {
    sqlite3_stmt* prepared = nullptr;
    errno = 0;
    check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
    statement.reset(prepared);
  }
  int position = 0;
  for (const auto& value : values)
    check(std::visit([&](auto content) { return bind_value(statement.get(), ++position, content); }, value));
  return {*this, statement.get()};
}

uint64_t Database::run(std::string_view sql, Values values) {
  for (Rows rows = query(sql, values); rows.next();) continue;
  return sqlite3_changes64(connection_.get());
}

uint64_t Database::number(std::string_view sql, Values values) {
  Rows rows = query(sql, values);
  return rows.next() ? rows.integer(0) : 0;
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  const std::string words = sqlite3_errmsg(connection_.get());
  // Our statements are fixed, so SQLITE_ERROR means that the schema is not the one that we wrote.
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR || result == SQLITE_CONSTRAINT)
    throw DamagedStore(file_, words);
  // sqlite3_system_errno() is not set when a COMMIT fails.
  if (result == SQLITE_FULL) errno = ENOSPC;
  const bool has_errno = errno != 0 && (result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN);
  const std::string message = fmt::format("cannot use {}: {}", file_.string(), words);
  throw Error(has_errno ? with_errno(message) : message);
}

Database::Rows::Rows(const Database& database, sqlite3_stmt* statement)
    : database_(database), statement_(statement, sqlite3_reset) {}

bool Database::Rows::next() {
  errno = 0;
  const int result = sqlite3_step(statement_.get());
  database_.check(result);
  return result == SQLITE_ROW;
}

uint64_t Database::Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Database::Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Transaction::Transaction(Database& database, Access access) : database_(database) {
  database_.run(access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Database::Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0) sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace stormlite
