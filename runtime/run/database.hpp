// The little of SQLite that the store needs, with its failures turned into errors that name the cause.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <variant>

#include "runtime/tuple/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace stormlite {

// The stored bytes cannot be used, as opposed to a disk that is full or failing for now.
class DamagedStore : public Error {
 public:
  DamagedStore(const std::filesystem::path& file, std::string_view how);
};

class Database {
 public:
  // Strings are stored as blobs, and must live until the statement has run.
  using Values = std::initializer_list<std::variant<int64_t, uint64_t, std::string_view>>;

  class Rows {
   public:
    bool next();
    uint64_t integer(int column) const;
    // Valid until next().
    std::string_view bytes(int column) const;

   private:
    friend Database;
    Rows(const Database& database, sqlite3_stmt* statement);

    const Database& database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  // Rolls back unless it was committed.
  class Transaction {
   public:
    enum class Access { read, write };

    Transaction(Database& database, Access access);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    void commit() { database_.run("COMMIT"); }

   private:
    Database& database_;
  };

  // The file must exist. Closing leaves the write-ahead log as it is, until trust() is called.
  explicit Database(std::filesystem::path file);
  void trust();

  // `sql` is a literal: its statement is prepared once.
  Rows query(std::string_view sql, Values values = {});
  // Returns the number of rows changed.
  uint64_t run(std::string_view sql, Values values = {});
  uint64_t number(std::string_view sql, Values values = {});

  const std::filesystem::path& file() const { return file_; }

 private:
  void check(int result) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string_view, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace stormlite
