#pragma once

#include <memory>
#include <span>

#include "runtime/sdk/types.hpp"

struct pg_conn;

namespace stormlite::sql {

// The server has refused a statement because of a value in it.
class BadRow : public Error {
 public:
  using Error::Error;
};

// The server has refused a statement, and its answer does not tell whether a value or the table is at fault.
class Refusal : public Fatal {
 public:
  using Fatal::Fatal;
};

// A blocking connection to PostgreSQL. A failure throws BadRow, Unavailable if waiting may help, and otherwise Fatal.
class PostgresConnection {
 public:
  // Throws Error if libpq cannot read it. The message does not quote it, as it may hold a password.
  static void check_url(const std::string& url);
  // True if a server is up there, whether or not it would let us in.
  static bool answers(const std::string& url);

  explicit PostgresConnection(const std::string& url);

  // Any number of statements.
  void execute(const std::string& sql);
  // One statement. Returns how many rows it has changed or found.
  size_t count(const std::string& sql, std::span<const std::string> parameters = {});
  // The type of each column of a query, which is not run.
  std::vector<unsigned> column_types(const std::string& query);

  // After execute() of a COPY FROM STDIN.
  void send_copy_data(std::string_view data);
  void end_copy();

 private:
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace stormlite::sql
