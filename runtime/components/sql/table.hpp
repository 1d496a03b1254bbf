// What the SQL sinks have in common. Each batch is one transaction, which begins by moving this task's row of the
// progress table on to the batch. If the row is there already, so are the batch's rows, and nothing is written.
// Statements hold only quoted names and the topology's column types; values travel apart from them.
#pragma once

#include <algorithm>

#include "runtime/components/publishing/columns.hpp"
#include "runtime/components/publishing/destination.hpp"
#include "runtime/sdk/component_type.hpp"

namespace stormlite::sql {

inline constexpr std::string_view progress_table = "stormlite_progress";
// Large enough that syncing each transaction costs little.
inline constexpr size_t batch_bytes = size_t{4} << 20;

// `others`, followed by the options that Table reads.
std::vector<OptionSpec> with_table_options(std::vector<OptionSpec> others);
Shape describe_table(const Proposal& proposal);

std::string quoted(std::string_view name);

// The table that a sink writes to, and the statements that are the same in every database.
class Table {
 public:
  // With `has_schemas`, a name such as "sales.orders" is a schema and a table.
  Table(const TaskInfo& task, bool has_schemas);

  const std::string& name() const { return name_; }
  const std::string& progress_name() const { return progress_name_; }
  Columns& columns() { return columns_; }
  bool upserts() const { return !key_.empty(); }
  bool is_key(size_t column) const { return std::ranges::count(key_, column) > 0; }
  const std::string& column_list() const { return column_list_; }
  const std::string& key_list() const { return key_list_; }
  bool has_all_types() const;

  // `guessed_types` has one for each column, and counts where the topology gives none.
  std::string create(std::span<const std::string_view> guessed_types) const;
  std::string create_progress() const;
  // Changes one row if the batch is new, and none otherwise. It takes claim_parameters() as $1 to $5.
  std::string claim() const;
  std::vector<std::string> claim_parameters(BatchId batch) const;
  // The end of an INSERT; empty unless it upserts.
  std::string on_conflict() const;

  // The columns in which the database would round a long integer.
  void set_floating_columns(std::vector<size_t> positions) { floating_ = std::move(positions); }
  // The columns in which it would do so only for text that it cannot read as a 64-bit integer.
  void set_numeric_columns(std::vector<size_t> positions) { numeric_ = std::move(positions); }
  // Rejects the rows that the database would take but get wrong, and returns the others.
  std::span<const Row> fit_rows(Batch& batch);

 private:
  std::string misfit(const Row& row);

  std::string run_id_;
  std::string component_;
  Columns columns_;
  std::vector<size_t> key_;
  std::vector<size_t> floating_;
  std::vector<size_t> numeric_;
  std::vector<std::string> declared_types_;
  std::string name_;
  std::string progress_name_;
  std::string column_list_;
  std::string key_list_;
  std::vector<Row> fitting_;
};

}  // namespace stormlite::sql
