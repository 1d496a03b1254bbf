#include "runtime/topology/declarations.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/topology/topology.hpp"

namespace stormlite {
namespace {

OptionSpec duration_key(std::string name, std::string help, Duration usual, double least_seconds) {
  return {.name = std::move(name),
          .kind = OptionKind::duration,
          .help = std::move(help),
          .default_json = fmt::format("\"{}\"", format_duration(usual)),
          .minimum = least_seconds};
}

OptionSpec count_key(std::string name, std::string help, std::optional<size_t> usual, double least, double most) {
  return {.name = std::move(name),
          .kind = OptionKind::integer,
          .help = std::move(help),
          .default_json = usual ? std::to_string(*usual) : "",
          .minimum = least,
          .maximum = most};
}

std::vector<std::string> grouping_names() {
  std::vector<std::string> names;
  for (uint8_t number = 0; number <= number_of(Grouping::none); ++number) names.emplace_back(name_of(Grouping{number}));
  return names;
}

}  // namespace

const std::vector<OptionSpec>& topology_keys() {
  static const std::vector<OptionSpec> keys{
      {"name", OptionKind::text, "What commands call the topology. Its state is kept under this name"},
      {"params", OptionKind::object, "Values for ${NAME}, which --set overrides"},
      {.name = "spouts", .kind = OptionKind::object, .help = "The sources of tuples, by name", .required = true},
      {"bolts", OptionKind::object, "What is done with the tuples, by name"},
      {"settings", OptionKind::object, "Timeouts and limits"},
      {"$schema", OptionKind::text, "For editors: where the output of `stormlite components --schema` is"},
  };
  return keys;
}

const std::vector<OptionSpec>& setting_keys() {
  constexpr Settings usual;
  static const std::vector<OptionSpec> keys{
      duration_key("message_timeout", "How long a bolt may leave a tuple unacked before its message fails",
                   usual.message_timeout, 0.01),
      {"max_attempts", OptionKind::any, R"(Attempts at a message before it is a dead letter, or "unlimited")",
       std::to_string(*usual.max_attempts)},
      duration_key("hang_timeout", "How long one call may take before its worker is restarted", usual.hang_timeout,
                   0.1),
      duration_key("give_up_after", "How long a finite input may make no progress before the topology fails",
                   usual.give_up_after, 0.01),
      duration_key("checkpoint_interval", "The time between checkpoints under load", usual.checkpoint_interval, 0.001),
      count_key("ackers", "Workers that track tuple trees; 0 turns tracking off", usual.ackers, 0, max_ackers),
      count_key("max_pending", "A ceiling on the messages in flight for each spout task", usual.max_pending, 1, 1e9),
      count_key("workers", "Packs the tasks into this many processes, instead of one each", usual.workers, 1,
                max_tasks),
  };
  return keys;
}

const std::vector<OptionSpec>& input_keys() {
  static const std::vector<OptionSpec> keys{
      {.name = "from", .kind = OptionKind::text, .help = "The component to read from", .required = true},
      {"stream", OptionKind::text, "Which of its streams", fmt::format("\"{}\"", default_stream)},
      {.name = "grouping",
       .kind = OptionKind::text,
       .help = "Which of the bolt's tasks gets each tuple",
       .choices = grouping_names()},
      {"fields", OptionKind::texts, "The key, for the groupings fields and partial_key"},
  };
  return keys;
}

std::vector<OptionSpec> common_keys(Section section) {
  std::vector<OptionSpec> keys{
      {.name = "type", .kind = OptionKind::text, .help = "What kind of component it is", .required = true},
      count_key("parallelism", "How many tasks run it", 1, 1, max_tasks),
  };
  if (section == Section::bolts)
    keys.push_back(
        {.name = "inputs",
         .kind = OptionKind::any,
         .help =
             R"(The streams that it reads: a list of component names, or of objects like {"from": "a", "stream": "b"})",
         .required = true});
  return keys;
}

std::map<std::string, MoreOptions>& open_types() {
  static std::map<std::string, MoreOptions> types;
  return types;
}

std::string_view name_of(Section section) { return section == Section::spouts ? "spout" : "bolt"; }

std::string describe(const OptionSpec& spec) {
  if (!spec.choices.empty()) return fmt::format("one of {}", fmt::join(spec.choices, ", "));
  constexpr std::array kinds{"text",       "a path",         "an integer", "a number",    "true or false",
                             "a duration", "a list of text", "an object",  "as described"};
  const char* kind = kinds.at(number_of(spec.kind));
  const auto bound = [&](double value) {
    if (spec.kind != OptionKind::duration) return fmt::format("{}", value);
    return format_duration(std::chrono::round<Duration>(std::chrono::duration<double>(value)));
  };
  if (spec.minimum && spec.maximum)
    return fmt::format("{} from {} to {}", kind, bound(*spec.minimum), bound(*spec.maximum));
  if (spec.minimum) return fmt::format("{} of at least {}", kind, bound(*spec.minimum));
  if (spec.maximum) return fmt::format("{} of at most {}", kind, bound(*spec.maximum));
  return kind;
}

}  // namespace stormlite
