// Rows go by COPY in its text format, which the server reads into any type of column. An upsert copies them to a
// temporary table and merges from there.
#include <boost/algorithm/hex.hpp>
#include <fmt/core.h>

#include "runtime/components/publishing/row_format.hpp"
#include "runtime/components/sql/postgres_connection.hpp"
#include "runtime/components/sql/table.hpp"
#include "runtime/tuple/byte_scan.hpp"

namespace stormlite::sql {
namespace {

constexpr size_t copy_message_bytes = size_t{64} << 10;
constexpr size_t first_stretch = 100;
constexpr Duration long_statement = std::chrono::seconds(1);
// The server's fixed numbers for these types.
constexpr unsigned bytea_type = 17;
constexpr unsigned real_type = 700;
constexpr unsigned double_type = 701;

// Numbers get the one type that holds both a 64-bit id and a fraction, since either may come later.
std::string_view sql_type_of(Type type) {
  switch (type) {
    case Type::boolean: return "boolean";
    case Type::integer:
    case Type::real: return "numeric";
    case Type::bytes: return "bytea";
    case Type::list:
    case Type::object: return "jsonb";
    case Type::null:
    case Type::text: break;
  }
  return "text";
}

std::vector<std::string_view> guess_types(Columns& columns, std::span<const Row> rows) {
  std::vector<std::string_view> types(columns.names().size());
  for (const Row& row : rows) {
    const std::span<const Value> values = columns.of(row.stream, row.values);
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].is(Type::null)) continue;
      const std::string_view type = sql_type_of(values[i].type());
      types[i] = types[i].empty() || types[i] == type ? type : "text";
    }
  }
  std::ranges::replace(types, std::string_view(), std::string_view("text"));
  return types;
}

void append_copy_text(Buffer& to, std::string_view text) {
  if (!any_byte<uint8_t>(text, [](auto byte) { return (byte <= '\r') | (byte == '\\'); })) return to.append(text);
  for (const char byte : text) {
    switch (byte) {
      case '\\': to.append("\\\\"); break;
      case '\n': to.append("\\n"); break;
      case '\r': to.append("\\r"); break;
      case '\t': to.append("\\t"); break;
      default: to.put(byte);
    }
  }
}

class PostgresSink final : public Destination {
 public:
  explicit PostgresSink(const Context& context)
      : url_(context.info().options.text("url")), table_(context.info(), true) {
    PostgresConnection::check_url(url_);
    if (context.saved_states().empty()) try_at_submit();
  }

  Traits traits() const override { return {.name = "PostgreSQL", .batch_bytes = batch_bytes}; }

  void publish(Batch& batch) override {
    try {
      if (!ready_) set_up(batch.rows());
      // A deferred constraint would fail at the commit, where no row can be blamed.
      server_->execute("BEGIN; SET CONSTRAINTS ALL IMMEDIATE");
      if (server_->count(table_.claim(), table_.claim_parameters(batch.id())) > 0) {
        write_all_but_the_bad(table_.fit_rows(batch), batch);
        batch.keep_rejections();
      } else {
        batch.recall_rejections();
      }
      server_->execute("COMMIT");
    } catch (const Unavailable&) {
      disconnect();
      throw;
    }
  }

 private:
  // A wrong password or a missing column fails `submit`. A server that is down does not.
  void try_at_submit() {
    if (!PostgresConnection::answers(url_)) return;
    try {
      set_up({});
    } catch (const Unavailable& refusal) {
      if (!server_ && PostgresConnection::answers(url_)) throw Fatal(refusal.what());
      disconnect();
    }
  }

  void disconnect() {
    server_.reset();
    ready_ = false;
  }

  // A table whose types have to be guessed waits for the first rows.
  void set_up(std::span<const Row> rows) {
    if (!server_) {
      server_.emplace(url_);
      // Spooled rows are deleted once the server says that it has them.
      server_->execute(
          "SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = "
          "'off'");
    }
    create_if_missing(table_.progress_name(), table_.create_progress());
    if (rows.empty() && !table_.has_all_types() && !exists(table_.name())) return;
    create_if_missing(table_.name(), table_.create(guess_types(table_.columns(), rows)));

    types_ = server_->column_types(fmt::format("SELECT {} FROM {}", table_.column_list(), table_.name()));
    std::vector<size_t> floating;
    for (size_t i = 0; i < types_.size(); ++i)
      if (types_[i] == real_type || types_[i] == double_type) floating.push_back(i);
    table_.set_floating_columns(std::move(floating));
    empty_is_null_.clear();
    for (size_t i = 0; i < types_.size(); ++i)
      empty_is_null_.push_back(!table_.is_key(i) && has_no_empty_value(types_[i]));

    if (table_.upserts()) {
      server_->execute(
          fmt::format("CREATE TEMP TABLE stormlite_incoming ON COMMIT DELETE ROWS AS "
                      "SELECT {}, 0::bigint AS stormlite_order FROM {} WITH NO DATA; "
                      "CREATE INDEX ON stormlite_incoming (stormlite_order)",
                      table_.column_list(), table_.name()));
      merge(0);  // fails here if the table has no such key
    }
    ready_ = true;
  }

  // Booleans, numbers, times, arrays, addresses, ranges and the like.
  bool has_no_empty_value(unsigned type) {
    const std::string oid = std::to_string(type);
    return server_->count(
               "SELECT FROM pg_type WHERE oid = $1 AND (typcategory IN ('A', 'B', 'C', 'D', 'G', 'I', 'N', 'R', 'T') "
               "OR typname IN ('uuid', 'json', 'jsonb'))",
               {&oid, 1}) > 0;
  }

  bool exists(const std::string& table) {
    return server_->count("SELECT WHERE to_regclass($1) IS NOT NULL", {&table, 1}) > 0;
  }

  // IF NOT EXISTS alone needs the right to create tables, and fails when two tasks run it at once.
  void create_if_missing(const std::string& table, const std::string& statement) {
    if (exists(table)) return;
    server_->execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('stormlite'))");
    server_->count(statement);
    server_->execute("COMMIT");
  }

  // The stretch halves after a refusal and doubles after a success: rare bad rows cost a few round trips each, and a
  // run of them one each. It also halves when it takes long, so that a slow table is not taken for a dead server.
  // An error that may be the table's is a row's if any other row goes in.
  void write_all_but_the_bad(std::span<const Row> rows, Batch& batch) {
    std::string doubt;
    bool any_written = false;
    for (; !rows.empty(); note_progress()) {
      const size_t count = std::min(stretch_, rows.size());
      const Instant began = Instant::clock::now();
      const auto take_back = [&](std::string_view why) {
        server_->execute("ROLLBACK TO stretch; RELEASE stretch");
        if (count == 1) {
          batch.reject(rows.front(), why);
          rows = rows.subspan(1);
        }
        stretch_ = (count + 1) / 2;
      };
      server_->execute("SAVEPOINT stretch");
      try {
        write(rows.first(count));
        server_->execute("RELEASE stretch");
        any_written = true;
        rows = rows.subspan(count);
        stretch_ = Instant::clock::now() - began > long_statement ? (count + 1) / 2 : std::max(stretch_, 2 * count);
      } catch (const BadRow& refusal) {
        take_back(refusal.what());
      } catch (const Refusal& refusal) {
        if (count == 1) doubt = refusal.what();
        take_back(refusal.what());
      }
    }
    if (!doubt.empty() && !any_written) throw Fatal(doubt);
  }

  void write(std::span<const Row> rows) {
    server_->execute(table_.upserts() ? "COPY stormlite_incoming FROM STDIN"
                                      : fmt::format("COPY {} ({}) FROM STDIN", table_.name(), table_.column_list()));
    const uint64_t first_number = copied_;
    data_.clear();
    for (const Row& row : rows) {
      const std::span<const Value> values = table_.columns().of(row.stream, row.values);
      for (size_t i = 0; i < values.size(); ++i) {
        if (i > 0) data_.put('\t');
        append_value(values[i], i);
      }
      if (table_.upserts()) {
        data_.put('\t');
        append_plain(data_, copied_++);
      }
      data_.put('\n');
      if (data_.size() < copy_message_bytes && &row != &rows.back()) continue;
      server_->send_copy_data(data_.view());
      data_.clear();
    }
    server_->end_copy();
    if (table_.upserts()) merge(first_number);
  }

  // One statement may not update a row twice, so only the last tuple of each key goes in.
  void merge(uint64_t first_number) {
    server_->execute(fmt::format(
        "INSERT INTO {0} ({1}) SELECT DISTINCT ON ({2}) {1} FROM stormlite_incoming "
        "WHERE stormlite_order BETWEEN {4} AND {5} ORDER BY {2}, stormlite_order DESC{3}",
        table_.name(), table_.column_list(), table_.key_list(), table_.on_conflict(), first_number, copied_));
  }

  void append_value(Value value, size_t column) {
    if (value.is(Type::null)) return data_.append("\\N");
    if (!value.has_content()) return append_plain(data_, value);
    std::string_view text = value.content();
    if (value.is(Type::list) || value.is(Type::object)) {
      json_.clear();
      append_plain(json_, value);
      text = json_.view();
    }
    if (text.empty() && empty_is_null_[column]) return data_.append("\\N");
    if (types_[column] != bytea_type) return append_copy_text(data_, text);
    data_.append("\\\\x");
    boost::algorithm::hex(text.begin(), text.end(), data_.extend(2 * text.size()));
  }

  const std::string url_;
  Table table_;
  std::optional<PostgresConnection> server_;
  bool ready_ = false;
  std::vector<unsigned> types_;
  std::vector<bool> empty_is_null_;  // as an empty cell of a CSV file means
  size_t stretch_ = first_stretch;   // rows to a COPY
  uint64_t copied_ = 0;              // numbers the rows of the temporary table
  Buffer data_;
  Buffer json_;
};

const Registration postgres_registration({
    .name = "postgres",
    .section = Section::bolts,
    .summary = "Inserts or upserts each tuple in a PostgreSQL table, exactly once",
    .options = with_table_options({{.name = "url",
                                    .kind = OptionKind::text,
                                    .help = "A libpq connection string, like postgresql://USER@HOST/DATABASE",
                                    .required = true}}),
    .describe = describe_table,
    .create = [](Context& context) { return publishing_sink(context, std::make_unique<PostgresSink>(context)); },
});

}  // namespace
}  // namespace stormlite::sql
