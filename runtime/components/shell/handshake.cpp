#include "runtime/components/shell/handshake.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>

#include "runtime/tuple/builder.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::shell {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view tick_setting = "topology.tick.tuple.freq.secs";

bool runs_python(const Names& command) {
  return std::ranges::any_of(command, [](const std::string& word) {
    const std::string name = std::filesystem::path(word).filename();
    return name.starts_with("python") || name.starts_with("streamparse") || name.ends_with(".py");
  });
}

// pystorm makes a named tuple of each input, and dies on a field such as "user-id" or "from".
Names as_python_names(Names fields) {
  static const std::set<std::string_view> keywords{
      "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
      "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
      "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
      "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};
  std::set<std::string> taken(fields.begin(), fields.end());
  for (std::string& field : fields) {
    std::string name = field;
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    if (name.empty() || std::isalpha(name[0]) == 0) name.insert(name.begin(), 'f');
    if (name == field && !keywords.contains(name)) continue;
    while (!taken.insert(name).second || keywords.contains(name)) name += '_';
    field = name;
  }
  return fields;
}

class Writer {
 public:
  explicit Writer(const TaskInfo& info) : info_(info) {}

  std::string write(const std::string& pid_folder) {
    json_.open_object();
    member("pidDir", pid_folder);
    object("conf", [&] { write_conf(); });
    object("context", [&] { write_context(); });
    json_.close();
    return to_json(json_.view()[0]);
  }

 private:
  void write_conf() {
    std::map<std::string_view, Value> conf{{"topology.name", info_.topology},
                                           {"topology.debug", false},
                                           {"topology.message.timeout.secs", in_seconds(info_.message_timeout)},
                                           {"topology.subprocess.timeout.secs", in_seconds(info_.hang_timeout)}};
    if (info_.options.has("conf"))
      for_each_member(info_.options.value("conf"), [&](std::string_view name, Value value) { conf[name] = value; });
    if (const std::optional<Duration> tick = tick_of(info_.options)) conf[tick_setting] = in_seconds(*tick);
    for (const auto& [name, value] : conf) member(name, value);
  }

  void write_context() {
    member("taskid", number_of(info_.task));
    member("componentid", info_.component);
    object("task->component", [&] {
      for (const Neighbour& component : info_.components)
        for (size_t index = 0; index < component.parallelism; ++index)
          member(std::to_string(number_of(component.first_task) + index), component.name);
    });
    Names streams;
    object("stream->outputfields", [&] {
      for (const Stream& stream : info_.streams) list(streams.emplace_back(stream.name), stream.fields);
    });
    list("streams", streams);
    write_groupings("stream->target->grouping", &Subscription::from, &Subscription::stream, &Subscription::to);
    write_groupings("source->stream->grouping", &Subscription::to, &Subscription::from, &Subscription::stream);

    const bool python = runs_python(info_.options.texts("command"));
    std::map<std::string, std::map<std::string, Names>> inputs;
    for (const InputStream& input : info_.inputs)
      inputs[input.component][input.name] = python ? as_python_names(input.fields) : input.fields;
    write_table("source->stream->fields", inputs, &Writer::list);
  }

  using Part = std::string Subscription::*;
  void write_groupings(std::string_view name, Part own, Part outer, Part inner) {
    std::map<std::string, std::map<std::string, Subscription>> table;
    for (const Subscription& subscription : info_.subscriptions)
      if (subscription.*own == info_.component) table[subscription.*outer][subscription.*inner] = subscription;
    write_table(name, table, &Writer::grouping);
  }

  // To Storm, global is a grouping by no fields, and partial_key one of the user's own.
  void grouping(std::string_view name, const Subscription& subscription) {
    object(name, [&] {
      const std::string& kind = subscription.grouping;
      const bool by_fields = kind == "fields" || kind == "global";
      member("type", by_fields ? "FIELDS" : kind == "partial_key" ? "CUSTOM_SERIALIZED" : boost::to_upper_copy(kind));
      if (by_fields) list("fields", subscription.fields);
    });
  }

  void write_table(std::string_view name, const auto& table, auto write_cell) {
    object(name, [&] {
      for (const auto& row : table)
        object(row.first, [&] {
          for (const auto& [column, cell] : row.second) (this->*write_cell)(column, cell);
        });
    });
  }

  void member(std::string_view name, Value value) {
    json_.add(name);
    json_.add(value);
  }

  void list(std::string_view name, const Names& items) {
    json_.add(name);
    json_.open_list();
    for (const std::string& item : items) json_.add(item);
    json_.close();
  }

  void object(std::string_view name, const std::function<void()>& write_members) {
    json_.add(name);
    json_.open_object();
    write_members();
    json_.close();
  }

  const TaskInfo& info_;
  TupleBuilder json_;
};

}  // namespace

std::string handshake(const TaskInfo& info, const std::filesystem::path& pid_folder) {
  return Writer(info).write(pid_folder);
}

bool renames_fields(const Options& options, std::span<const InputStream> inputs) {
  const auto is_renamed = [](const InputStream& input) { return as_python_names(input.fields) != input.fields; };
  return runs_python(options.texts("command")) && std::ranges::any_of(inputs, is_renamed);
}

std::optional<Duration> tick_of(const Options& options) {
  if (options.has("tick")) return options.duration("tick");
  const std::optional<Value> seconds = options.has("conf") ? options.value("conf").find(tick_setting) : std::nullopt;
  if (!seconds || seconds->is(Type::null)) return std::nullopt;
  if (seconds->has_content() || !(seconds->number() >= 0.001 && seconds->number() <= 1e9))
    throw Error(std::string(tick_setting) + " must be a number of seconds, 0.001 or more");
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds->number()));
}

Value in_seconds(Duration time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  return whole == time ? Value(whole.count()) : Value(std::chrono::duration<double>(time).count());
}

}  // namespace stormlite::shell
