// The `python` spout and bolt: their options, and what the user's code makes of them.
#include <algorithm>

#include <fmt/core.h>

#include "runtime/components/process/child_options.hpp"
#include "runtime/components/python/components.hpp"
#include "runtime/sdk/component_type.hpp"

namespace stormlite::python {
namespace {

// Before the topology runs, its own hang_timeout is not known.
constexpr Duration import_timeout = std::chrono::seconds(60);

// Imports the code in a child that does nothing else. None if that fails.
std::optional<Traits> inspect(const Proposal& proposal, bool is_spout) {
  const Options& options = proposal.options;
  if (options.has("function") == options.has("class")) {
    proposal.mistake("", R"(needs either "function" or "class", such as "function": "enrich.py:lookup")");
    return std::nullopt;
  }
  const TaskInfo info{.component = proposal.name,
                      .parallelism = proposal.parallelism,
                      .options = options,
                      .topology_folder = proposal.topology_folder,
                      .hang_timeout = import_timeout};
  try {
    return Interpreter(info, is_spout).traits();
  } catch (const Fatal& error) {
    proposal.mistake(options.has("class") ? "class" : "function", error.what());
  } catch (const Error& error) {
    proposal.mistake("", error.what());
  }
  return std::nullopt;
}

Shape describe_spout(const Proposal& proposal) {
  const Options& options = proposal.options;
  Shape shape{.role = Role::spout, .streams = declared_streams(options), .finite = !options.boolean("endless")};
  if (options.has("rate")) shape.rate = options.number("rate");
  shape.rescalable = false;
  // A position means nothing to other code.
  for (const char* option : {"function", "class"})
    if (options.has(option)) shape.identity[option] = options.text(option);
  if (const std::optional<Traits> traits = inspect(proposal, true); traits && !traits->takes_position)
    shape.single_task_reason = "a generator that takes no position would give all its rows in each";
  return shape;
}

// Without "outputs", a bolt emits the fields that it gets, as a filter does.
std::vector<Stream> streams_of_bolt(const Proposal& proposal) {
  if (proposal.options.has("outputs") || proposal.inputs.empty()) return declared_streams(proposal.options);
  const std::vector<std::string>& fields = proposal.inputs.front().fields;
  if (!std::ranges::all_of(proposal.inputs, [&](const InputStream& input) { return input.fields == fields; }))
    return {};
  return {{std::string(default_stream), fields}};
}

Shape describe_bolt(const Proposal& proposal) {
  const Options& options = proposal.options;
  Shape shape{.streams = streams_of_bolt(proposal)};
  const std::vector<std::string> by = options.texts("by");
  if (options.has("by")) shape.keys.assign(proposal.inputs.size(), by);
  if (options.has("tick")) shape.tick = options.duration("tick");

  const std::optional<Traits> traits = inspect(proposal, false);
  if (!traits) return shape;
  if (traits->ticks && !shape.tick) proposal.mistake("class", R"(it has a tick() method; add, say, "tick": "1s")");
  if (!traits->ticks && shape.tick) proposal.mistake("tick", R"("tick" needs a class with a tick() method)");
  if (!traits->keyed) return shape;

  shape.role = Role::committing_bolt;
  for (const std::string& field : by) shape.identity["by"] += field + '\n';
  if (!options.has("by"))
    proposal.mistake("class", R"(a KeyedBolt needs "by": the fields of its key, or [] for one state in all)");
  if (options.integer("concurrency") > 1)
    proposal.mistake("concurrency",
                     R"(a KeyedBolt takes its rows one at a time, in order; raise "parallelism" instead)");
  return shape;
}

std::unique_ptr<Component> make_bolt(Context& context) {
  auto python = std::make_unique<Interpreter>(context, false);
  if (python->traits().keyed) return make_keyed_bolt(context, std::move(python));
  return make_plain_bolt(context, std::move(python));
}

OptionSpec positive_option(const char* name, OptionKind kind, const char* help) {
  return {.name = name, .kind = kind, .help = help, .minimum = 0.001};
}

OptionSpec count_option(const char* name, const char* help, const char* by_default, double most) {
  return {.name = name,
          .kind = OptionKind::integer,
          .help = help,
          .default_json = by_default,
          .minimum = 1,
          .maximum = most};
}

std::vector<OptionSpec> with_common_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(),
             {{"function", OptionKind::text, R"(The function, as "file.py:name" or "package.module:name")"},
              {"class", OptionKind::text, "The class, named in the same way, in place of a function"}});
  own.insert(own.end(),
             {{"interpreter", OptionKind::texts, "The command that runs Python 3.9 or later", R"("python3")"},
              {"conf", OptionKind::object, "Anything, for the code to read in stormlite.task().conf"},
              {"env", OptionKind::object, "Environment variables to add"}});
  return own;
}

const Registration python_spout({
    .name = "python",
    .section = Section::spouts,
    .summary = "Emits what a Python generator or class yields",
    .options = with_common_options({
        {.name = "outputs",
         .kind = OptionKind::any,
         .help = "Field names, or an object of them by stream",
         .required = true},
        {"endless", OptionKind::boolean, "The input never ends, so an outage is waited out for ever", "false"},
        positive_option("rate", OptionKind::number, "Messages a second, over all tasks"),
        positive_option("timeout", OptionKind::duration, "How long it may go without yielding, if over hang_timeout"),
    }),
    .describe = describe_spout,
    .create = make_spout,
    .emits_directly = true,
});

const Registration python_bolt({
    .name = "python",
    .section = Section::bolts,
    .summary = "Passes each row to a Python function or class",
    .options = with_common_options({
        {"outputs", OptionKind::any, "Field names, or an object of them by stream; by default, those of the input"},
        count_option("concurrency", "Calls at once in each task, on threads or with async def", "1", 10'000),
        positive_option("rate", OptionKind::number, "Calls a second, over all tasks"),
        positive_option("timeout", OptionKind::duration, "A call that takes longer fails"),
        {"by", OptionKind::texts, "The fields to group by, and the key of a KeyedBolt's state"},
        positive_option("tick", OptionKind::duration, "How often tick() is called"),
        count_option("batch_size", "The most rows for one call of process_batch()", "256", 100'000),
    }),
    .describe = describe_bolt,
    .create = make_bolt,
    .emits_directly = true,
});

}  // namespace
}  // namespace stormlite::python
