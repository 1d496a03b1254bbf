#include "runtime/components/sql/table.hpp"

#include <charconv>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/sdk/fields.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::sql {
namespace {

std::string quoted_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + sql::quoted(name);
  return list;
}

std::vector<std::string> declared_types(const Options& options, const Columns& columns) {
  std::vector<std::string> types(columns.names().size());
  if (options.has("columns"))
    for_each_member(options.value("columns"), [&](std::string_view name, Value type) {
      if (!type.is(Type::text)) throw Error(fmt::format(R"(write the type of "{}" as text, like "bigint")", name));
      types[columns.positions_of({std::string(name)}).front()] = type.text();
    });
  return types;
}

// The digits of a text that spells an integer, such as " -012" or "12.00", if there are enough for a double to round.
std::string_view long_integer_in(Value value) {
  constexpr size_t always_exact_digits = 15;
  if (!value.is(Type::text) || value.text().size() <= always_exact_digits) return {};
  std::string_view text = value.text();
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n\v\f\r+-0"), text.size()));
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  return text.find_first_not_of(" \t\n\v\f\r.0", digits.size()) == std::string_view::npos ? digits : "";
}

// An integer, or the text of one, that no double holds.
bool rounds_as_double(Value value) {
  if (value.is(Type::integer)) return static_cast<long double>(value.integer()) != value.number();
  const std::string_view digits = long_integer_in(value);
  return !digits.empty() && fmt::format("{:.0f}", std::strtod(std::string(digits).c_str(), nullptr)) != digits;
}

// SQLite reads such a text as a double if it has a point, or is beyond 64 bits.
bool rounds_as_numeric(Value value) {
  const std::string_view digits = long_integer_in(value);
  if (digits.empty()) return false;
  if (value.text().find('.') != std::string_view::npos) return rounds_as_double(value);
  const uint64_t most = uint64_t{INT64_MAX} + (value.text().find('-') == std::string_view::npos ? 0 : 1);
  uint64_t magnitude = 0;
  return std::from_chars(digits.begin(), digits.end(), magnitude).ec != std::errc() || magnitude > most;
}

}  // namespace

std::vector<OptionSpec> with_table_options(std::vector<OptionSpec> others) {
  others.push_back(
      {.name = "table", .kind = OptionKind::text, .help = "The table, which is made if missing", .required = true});
  others.push_back({.name = "key",
                    .kind = OptionKind::texts,
                    .help = "The fields that identify a row: a tuple then updates the row with its key, or adds one"});
  others.push_back({.name = "columns",
                    .kind = OptionKind::object,
                    .help = R"(SQL types for a table that has to be made, like {"id": "bigint"})"});
  return others;
}

Shape describe_table(const Proposal& proposal) {
  const Columns columns(proposal.inputs);
  const std::vector<std::string> key = proposal.options.texts("key");
  check_option(proposal, "key", [&] {
    for (const InputStream& input : proposal.inputs) input.positions_of(key);
  });
  check_option(proposal, "columns", [&] { declared_types(proposal.options, columns); });
  if (proposal.options.text("table").empty()) proposal.mistake("table", "the table needs a name");

  Shape shape{.role = Role::committing_bolt, .identity = {{"table", proposal.options.text("table")}}};
  // The updates of one row stay in order only within one task.
  if (!key.empty() && proposal.parallelism > 1) shape.keys.assign(proposal.inputs.size(), key);
  return shape;
}

std::string quoted(std::string_view name) {
  return '"' + boost::replace_all_copy(std::string(name), "\"", "\"\"") + '"';
}

Table::Table(const TaskInfo& task, bool has_schemas)
    : run_id_(task.run_id),
      component_(task.component),
      columns_(task.inputs),
      key_(columns_.positions_of(task.options.texts("key"))),
      declared_types_(declared_types(task.options, columns_)),
      column_list_(quoted_list(columns_.names())),
      key_list_(quoted_list(task.options.texts("key"))) {
  std::string_view table = task.options.value("table").text();
  std::string schema;
  if (const size_t dot = table.find('.'); has_schemas && dot != std::string_view::npos) {
    schema = quoted(table.substr(0, dot)) + '.';
    table.remove_prefix(dot + 1);
  }
  name_ = schema + quoted(table);
  progress_name_ = schema + quoted(progress_table);
}

bool Table::has_all_types() const { return std::ranges::none_of(declared_types_, &std::string::empty); }

std::string Table::create(std::span<const std::string_view> guessed_types) const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < guessed_types.size(); ++i) {
    const std::string_view type = declared_types_[i].empty() ? guessed_types[i] : declared_types_[i];
    parts.push_back(fmt::format("{}{}{}", sql::quoted(columns_.names()[i]), type.empty() ? "" : " ", type));
  }
  if (upserts()) parts.push_back(fmt::format("PRIMARY KEY ({})", key_list_));
  return fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", name_, fmt::join(parts, ", "));
}

std::string Table::create_progress() const {
  return fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (run text, component text, task bigint, checkpoint bigint NOT NULL, "
      "part bigint NOT NULL, PRIMARY KEY (run, component, task))",
      progress_name_);
}

// Being a write, it also waits for a transaction that a killed worker left on its way to committing.
std::string Table::claim() const {
  return fmt::format(
      "INSERT INTO {} AS last (run, component, task, checkpoint, part) VALUES ($1, $2, $3, $4, $5) "
      "ON CONFLICT (run, component, task) DO UPDATE SET checkpoint = excluded.checkpoint, part = excluded.part "
      "WHERE (last.checkpoint, last.part) < (excluded.checkpoint, excluded.part)",
      progress_name_);
}

std::vector<std::string> Table::claim_parameters(BatchId batch) const {
  return {run_id_, component_, std::to_string(batch.writer), std::to_string(number_of(batch.checkpoint)),
          std::to_string(batch.part)};
}

std::string Table::on_conflict() const {
  if (!upserts()) return {};
  std::vector<std::string> updates;
  for (size_t i = 0; i < columns_.names().size(); ++i)
    if (!is_key(i)) updates.push_back(fmt::format("{0} = excluded.{0}", sql::quoted(columns_.names()[i])));
  return fmt::format(" ON CONFLICT ({}) DO {}{}", key_list_, updates.empty() ? "NOTHING" : "UPDATE SET ",
                     fmt::join(updates, ", "));
}

std::span<const Row> Table::fit_rows(Batch& batch) {
  if (key_.empty() && floating_.empty() && numeric_.empty()) return batch.rows();
  fitting_.clear();
  for (const Row& row : batch.rows()) {
    if (const std::string problem = misfit(row); problem.empty())
      fitting_.push_back(row);
    else
      batch.reject(row, problem);
  }
  return fitting_;
}

std::string Table::misfit(const Row& row) {
  const std::span<const Value> values = columns_.of(row.stream, row.values);
  for (const size_t i : key_)
    if (values[i].is(Type::null)) return fmt::format(R"(the key field "{}" is null)", columns_.names()[i]);
  for (const size_t i : floating_)
    if (rounds_as_double(values[i]))
      return fmt::format(R"({} would be rounded in the floating-point column "{}")", preview(values[i]),
                         columns_.names()[i]);
  for (const size_t i : numeric_)
    if (rounds_as_numeric(values[i]))
      return fmt::format(R"({} would be rounded in the numeric column "{}"; a text column keeps every digit)",
                         preview(values[i]), columns_.names()[i]);
  return {};
}

}  // namespace stormlite::sql
