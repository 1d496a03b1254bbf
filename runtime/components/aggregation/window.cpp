#include "runtime/components/aggregation/window.hpp"

#include <fmt/core.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

constexpr int64_t most_windows_for_a_record = 1'000'000;
constexpr int64_t most_records_in_a_window = int64_t{1} << 50;

bool counts_records(const Options& options) { return options.has("size") && options.value("size").is(Type::integer); }

Time extent_of(const Options& options, std::string_view option) {
  const Value value = options.value(option);
  if (!value.is(counts_records(options) ? Type::integer : Type::text))
    throw Error(fmt::format(R"("{}" is {}; "size" and "slide" are both durations, like "10s", or both whole numbers )"
                            "of records",
                            option, preview(value)));
  if (value.is(Type::text)) return span_of(options, option);
  if (value.integer() < 1 || value.integer() > most_records_in_a_window)
    throw Error(fmt::format("\"{}\" must be from 1 to {} records", option, most_records_in_a_window));
  return value.integer();
}

Shape describe_window(const Proposal& proposal) {
  const Options& options = proposal.options;
  std::vector<std::string> fields = options.texts("by");
  fields.insert(fields.begin(), {"window_start", "window_end"});
  Shape shape = TimedBolt::shape(proposal, fields, common_fields(proposal));
  Aggregates::add_to_shape(proposal, shape);
  depend_on(shape, options, {"size", "slide", "offset", "gap"});

  if (options.has("size") == options.has("gap")) {
    proposal.mistake("", R"(a window needs either "size", like "1m" or 100, or for sessions "gap", like "30m")");
    return shape;
  }
  check_option(proposal, "size", [&] { options.has("size") ? void(grid_of(options)) : void(span_of(options, "gap")); });
  for (const char* option : {"slide", "offset"})
    if (options.has(option) && options.has("gap")) proposal.mistake(option, "sessions have no such option; remove it");
  for (const char* option : {"time", "offset"})
    if (options.has(option) && counts_records(options))
      proposal.mistake(option, fmt::format(R"("size" is a number of records; for a time, write a unit, like "{}s")",
                                           options.integer("size")));
  return shape;
}

const Registration window_type({
    .name = "window",
    .section = Section::bolts,
    .summary = "Aggregates by key over tumbling, sliding or session windows",
    .options = TimedBolt::options_with({
        {"by", OptionKind::texts, "The key's fields; without it, all records are one group"},
        Aggregates::option(),
        {"size", OptionKind::any, "A duration, like \"1m\", or a number of records"},
        {"slide", OptionKind::any, "How often a window ends; by default its size"},
        {"offset", OptionKind::duration, "Starts the windows this much later, as for days that begin at 05:00 UTC"},
        {"gap", OptionKind::duration, "In place of a size: the silence that ends a key's session"},
    }),
    .describe = describe_window,
    .create =
        [](Context& context) {
          const Options& options = context.info().options;
          return options.has("gap")        ? make_session_windows(context)
                 : counts_records(options) ? make_count_windows(context)
                                           : make_time_windows(context);
        },
});

}  // namespace

Grid grid_of(const Options& options) {
  const Time size = extent_of(options, "size");
  const Time slide = options.has("slide") ? extent_of(options, "slide") : size;
  if (slide > size) throw Error(R"("slide" is more than "size", so some records would be in no window)");
  if (size / slide > most_windows_for_a_record)
    throw Error(fmt::format("each record would be in over {} windows; raise \"slide\"", most_windows_for_a_record));
  const Time offset = options.has("offset") ? microseconds_in(options.duration("offset")) : 0;
  return {size, slide, counts_records(options) ? 0 : (offset + size) % slide};
}

void show_open(const PooledMap<Time, const Groups::Entry*>& open, Groups& groups, TupleBuilder& members,
               const std::function<void(Time)>& add_start) {
  members.add("open");
  members.open_list();
  for (const auto& [start, group] : open) {
    members.open_object();
    members.add("from");
    add_start(start);
    groups.show(*group, members);
    members.close();
  }
  members.close();
}

}  // namespace stormlite
