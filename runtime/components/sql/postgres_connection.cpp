#include "runtime/components/sql/postgres_connection.hpp"

#include <algorithm>
#include <array>

#include <libpq-fe.h>

#include "runtime/components/publishing/client_library.hpp"
#include "runtime/components/publishing/destination.hpp"

namespace stormlite::sql {
namespace {

struct Libpq : ClientLibrary {
  Libpq() : ClientLibrary("libpq.so.5", "libpq5") {}
  STORMLITE_IMPORT(PQclear);
  STORMLITE_IMPORT(PQcmdTuples);
  STORMLITE_IMPORT(PQconnectdbParams);
  STORMLITE_IMPORT(PQconninfoFree);
  STORMLITE_IMPORT(PQconninfoParse);
  STORMLITE_IMPORT(PQdescribePrepared);
  STORMLITE_IMPORT(PQerrorMessage);
  STORMLITE_IMPORT(PQexec);
  STORMLITE_IMPORT(PQexecParams);
  STORMLITE_IMPORT(PQfinish);
  STORMLITE_IMPORT(PQftype);
  STORMLITE_IMPORT(PQgetResult);
  STORMLITE_IMPORT(PQnfields);
  STORMLITE_IMPORT(PQpingParams);
  STORMLITE_IMPORT(PQprepare);
  STORMLITE_IMPORT(PQputCopyData);
  STORMLITE_IMPORT(PQputCopyEnd);
  STORMLITE_IMPORT(PQresultErrorField);
  STORMLITE_IMPORT(PQresultStatus);
  STORMLITE_IMPORT(PQstatus);
};

const Libpq& pq() {
  static const Libpq library;
  return library;
}

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

// The URL overrides what comes before it. The timeouts notice a machine that has vanished.
auto with_settings(const std::string& url, auto call) {
  const std::array<const char*, 8> names{"connect_timeout",  "keepalives_idle",           "keepalives_interval",
                                         "keepalives_count", "fallback_application_name", "dbname",
                                         "client_encoding"};
  const std::array<const char*, 8> values{"5", "15", "5", "3", "stormlite", url.c_str(), "UTF8"};
  return call(names.data(), values.data(), 1);
}

[[noreturn]] void throw_disconnected(const PGconn* connection) {
  const std::string_view message = pq().PQerrorMessage(connection);
  throw Unavailable(fmt::format("PostgreSQL: {}", message.substr(0, message.find('\n'))));
}

// Whatever its code, the error is from a trigger's RAISE, or from reading one value of a COPY.
bool blames_row(const PGresult* answer) {
  const auto field = [&](int name) {
    const char* text = pq().PQresultErrorField(answer, name);
    return std::string_view(text == nullptr ? "" : text);
  };
  const std::string_view context = field(PG_DIAG_CONTEXT);
  return field(PG_DIAG_SOURCE_FUNCTION) == "exec_stmt_raise" ||
         (context.starts_with("COPY ") && context.find(", column ") != std::string_view::npos);
}

Result checked(const PGconn* connection, PGresult* answer) {
  Result result(answer, pq().PQclear);
  const ExecStatusType status = pq().PQresultStatus(answer);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN) return result;
  const char* code = pq().PQresultErrorField(answer, PG_DIAG_SQLSTATE);
  if (code == nullptr || pq().PQstatus(connection) != CONNECTION_OK) throw_disconnected(connection);

  std::string message = fmt::format("PostgreSQL: {}", pq().PQresultErrorField(answer, PG_DIAG_MESSAGE_PRIMARY));
  for (const char field : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT})
    if (const char* more = pq().PQresultErrorField(answer, field))
      message += fmt::format("{} {}", message.ends_with('.') ? "" : ".", more);
  const auto is_of = [&](std::initializer_list<std::string_view> classes) {
    return std::ranges::any_of(classes, [&](auto start) { return std::string_view(code).starts_with(start); });
  };
  // A bad value, a broken constraint or view's check, too large for an index, or refused by a trigger.
  if (is_of({"22", "23", "44", "54", "P0"})) throw BadRow(message);
  // The connection, a read-only standby, a deadlock, no room, a lock, a shutdown, or the server's own system.
  if (is_of({"08", "25", "40", "53", "55", "57", "58"})) throw Unavailable(message);
  if (is_of({"XX"})) throw Fatal(message);
  if (blames_row(answer)) throw BadRow(message);
  if (is_of({"42703"})) message += " (a field goes to the column of its name, in the same letter case)";
  throw Refusal(message);
}

}  // namespace

void PostgresConnection::check_url(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(pq().PQconninfoParse(url.c_str(), nullptr),
                                                                             pq().PQconninfoFree);
  bool malformed = options == nullptr;
  // A bare @ or / in a password moves part of it into the host or the port, which libpq's messages would show.
  for (const PQconninfoOption* option = options.get(); !malformed && option->keyword != nullptr; ++option) {
    const std::string_view name = option->keyword;
    const std::string_view value = option->val == nullptr ? "" : option->val;
    malformed = (name == "host" && value.find('@', 1) != std::string_view::npos) ||
                (name == "port" && value.find_first_not_of("0123456789,") != std::string_view::npos);
  }
  if (malformed)
    throw Error(
        "the url is malformed; write it like postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
        "with %XX for special characters");
}

bool PostgresConnection::answers(const std::string& url) { return with_settings(url, pq().PQpingParams) == PQPING_OK; }

PostgresConnection::PostgresConnection(const std::string& url)
    : connection_(with_settings(url, pq().PQconnectdbParams), pq().PQfinish) {
  if (pq().PQstatus(connection_.get()) != CONNECTION_OK) throw_disconnected(connection_.get());
}

void PostgresConnection::execute(const std::string& sql) {
  checked(connection_.get(), pq().PQexec(connection_.get(), sql.c_str()));
}

size_t PostgresConnection::count(const std::string& sql, std::span<const std::string> parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  const Result result =
      checked(connection_.get(), pq().PQexecParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                                                   nullptr, values.data(), nullptr, nullptr, 0));
  return std::strtoull(pq().PQcmdTuples(result.get()), nullptr, 10);
}

std::vector<unsigned> PostgresConnection::column_types(const std::string& query) {
  checked(connection_.get(), pq().PQprepare(connection_.get(), "", query.c_str(), 0, nullptr));
  const Result result = checked(connection_.get(), pq().PQdescribePrepared(connection_.get(), ""));
  std::vector<unsigned> types(pq().PQnfields(result.get()));
  for (size_t i = 0; i < types.size(); ++i) types[i] = pq().PQftype(result.get(), static_cast<int>(i));
  return types;
}

void PostgresConnection::send_copy_data(std::string_view data) {
  if (pq().PQputCopyData(connection_.get(), data.begin(), static_cast<int>(data.size())) != 1)
    throw_disconnected(connection_.get());
}

void PostgresConnection::end_copy() {
  if (pq().PQputCopyEnd(connection_.get(), nullptr) != 1) throw_disconnected(connection_.get());
  // The next statement discards the end of this one's results.
  checked(connection_.get(), pq().PQgetResult(connection_.get()));
}

}  // namespace stormlite::sql
