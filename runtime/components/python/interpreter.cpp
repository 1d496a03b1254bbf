#include "runtime/components/python/interpreter.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "runtime/components/process/child_options.hpp"
#include "runtime/sdk/defect.hpp"

namespace stormlite::python {
namespace {

using namespace std::literals;

constexpr std::pair<std::string_view, std::string_view> sdk_files[] = {
#include "sdk_files.inc"
};

// The wait for a child that is in the middle of something.
constexpr Duration busy_grace = 250ms;

std::string module_name(const std::filesystem::path& file) {
  return file == "__init__.py" ? "stormlite" : "stormlite." + file.stem().string();
}

Command command_for(const TaskInfo& info) {
  Command command{.argv = info.options.texts("interpreter"),
                  .folder = info.topology_folder,
                  .env = declared_env(info.options),
                  .channel = Channel::descriptors_3_4};
  if (command.argv.empty()) throw Error(R"("interpreter" is empty)");
  const auto* boot = std::ranges::find_if(sdk_files, [](const auto& each) { return each.first == "_boot.py"; });
  command.argv.insert(command.argv.end(), {"-c", std::string(boot->second)});
  return command;
}

double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

Duration timeout_of(const TaskInfo& info) {
  return info.options.has("timeout") ? info.options.duration("timeout") : Duration();
}

// The seconds between the starts of this task's calls.
double interval_of(const TaskInfo& info) {
  return info.options.has("rate") ? info.parallelism / info.options.number("rate") : 0.0;
}

// The child ends a call that is too slow if it can, so it gets the first chance.
Duration patience_for(const TaskInfo& info) {
  const std::chrono::duration<double> pacing(std::min(interval_of(info), 1e6));
  return std::max(info.hang_timeout, timeout_of(info)) + std::chrono::duration_cast<Duration>(pacing) + 500ms;
}

void add_member(TupleBuilder& to, std::string_view name, Value value) {
  to.add(name);
  to.add(value);
}

void add_list(TupleBuilder& to, const auto& items) {
  to.open_list();
  for (const auto& item : items) to.add(item);
  to.close();
}

void add_task(TupleBuilder& to, const TaskInfo& info) {
  to.open_object();
  add_member(to, "topology", info.topology);
  add_member(to, "component", info.component);
  add_member(to, "number", info.index);
  add_member(to, "parallelism", info.parallelism);
  add_member(to, "conf", info.options.has("conf") ? info.options.value("conf") : Value::of_object({}));
  to.add("task_ids");
  to.open_object();
  for (const Neighbour& component : info.components) {
    to.add(component.name);
    to.open_list();
    for (size_t index = 0; index < component.parallelism; ++index) to.add(number_of(component.first_task) + index);
    to.close();
  }
  to.close();
  to.close();
}

TupleBuilder settings_for(const TaskInfo& info, bool is_spout, bool running) {
  const Options& options = info.options;
  TupleBuilder to;
  add_member(to, "target", options.value(options.has("class") ? "class" : "function"));
  add_member(to, "is_class", options.has("class"));
  add_member(to, "is_spout", is_spout);
  add_member(to, "running", running);
  add_member(to, "sdk_folder", running ? (info.data_folder / fmt::format("sdk-{}", info.index)).native() : "");
  add_member(to, "concurrency", is_spout ? 1 : options.integer("concurrency"));
  add_member(to, "interval", interval_of(info));
  add_member(to, "timeout", in_seconds(timeout_of(info)));
  add_member(to, "hang_timeout", in_seconds(info.hang_timeout));
  to.add("task");
  add_task(to, info);
  to.add("by");
  add_list(to, options.texts("by"));
  to.add("inputs");
  to.open_list();
  for (const InputStream& input : info.inputs) add_list(to, std::array{input.component, input.name});
  to.close();
  to.add("streams");
  to.open_object();
  for (const Stream& stream : info.streams) {
    to.add(stream.name);
    add_list(to, stream.fields);
  }
  to.close();
  return to;
}

}  // namespace

Interpreter::Interpreter(Context& context, bool is_spout) : Interpreter(context.info(), &context, is_spout) {}
Interpreter::Interpreter(const TaskInfo& info, bool is_spout) : Interpreter(info, nullptr, is_spout) {}

Interpreter::Interpreter(const TaskInfo& info, Context* context, bool is_spout)
    : info_(info), context_(context), child_(command_for(info), context), patience_(patience_for(info)) {
  import_code(is_spout);
}

Interpreter::~Interpreter() {
  if (context_ == nullptr || busy_ || awaits_reply()) {
    child_.stop(context_ == nullptr ? Duration() : busy_grace);
  } else if (child_.stop(info_.hang_timeout) == Subprocess::killed) {
    fmt::print(stderr, "[{}:{}] Python had not closed within {} (hang_timeout), and was killed\n", info_.component,
               info_.index, format_duration(info_.hang_timeout));
  }
}

void Interpreter::import_code(bool is_spout) {
  TupleBuilder sources;
  for (const auto& [file, source] : sdk_files) add_member(sources, module_name(file), source);
  const size_t start = begin_command("sdk", 1);
  write_value(child_.outgoing(), Value::of_object(sources.view()));
  end_command(start);

  const Value traits = call("load", Value::of_object(settings_for(info_, is_spout, context_ != nullptr).view()));
  const auto has = [&](std::string_view trait) { return traits.find(trait) == Value(true); };
  traits_ = {has("keyed"), has("batches"), has("ticks"), has("takes_position"), has("acks"), has("fails")};
}

size_t Interpreter::begin_command(std::string_view command, size_t arguments) {
  Buffer& to = child_.outgoing();
  to.put(uint32_t{0});
  const size_t start = to.size();
  write_header(to, Code::tuple, 1 + arguments);
  write_value(to, command);
  return start;
}

void Interpreter::end_command(size_t start) {
  Buffer& to = child_.outgoing();
  store(to.data() + start - sizeof(uint32_t), static_cast<uint32_t>(to.size() - start));
}

void Interpreter::ask(std::string_view command, std::optional<Value> argument) {
  const size_t start = begin_command(command, argument ? 1 : 0);
  if (argument) write_value(child_.outgoing(), *argument);
  end_command(start);
  ++awaited_;
}

Value Interpreter::call(std::string_view command, std::optional<Value> argument) {
  ask(command, argument);
  if (wait_for_next() != Record::reply) throw_out_of_turn();
  return reader_.value();
}

void Interpreter::send(RowBatch& batch, uint64_t first_number, size_t input) {
  const size_t start = begin_command("rows", 4);
  write_value(child_.outgoing(), first_number);
  write_value(child_.outgoing(), input);
  batch.move_to(child_.outgoing());
  end_command(start);
}

void Interpreter::exchange(bool owes_verdicts, bool has_room) {
  busy_ = owes_verdicts;
  // The rest of a frame lies in the child's buffer, which an exchange may move.
  if (!reader_.done()) return context_->wake_at(context_->now());
  child_.set_receiving(has_room);
  if (has_room && (busy_ || awaits_reply())) {
    exchange_and_watch({});
    context_->wake_at(silent_since_ + patience_);
  } else {
    child_.exchange();
    silent_since_ = never;
  }
}

void Interpreter::exchange_and_watch(Duration wait) {
  const bool heard = child_.exchange(wait);
  const Instant now = std::chrono::steady_clock::now();
  if (heard || silent_since_ == never) silent_since_ = now;
  if (now - silent_since_ < patience_) return;
  child_.stop({});
  throw Restart(
      fmt::format("Python hung: it gave no sign of life for {} and was killed. Code that needs longer "
                  "should call stormlite.extend(), or have a longer \"timeout\"",
                  format_duration(std::max(info_.hang_timeout, timeout_of(info_)))));
}

std::optional<Record> Interpreter::next() {
  while (true) {
    if (reader_.done()) {
      const std::string_view bytes = child_.received();
      if (bytes.size() < sizeof(uint32_t) || bytes.size() - sizeof(uint32_t) < Reader(bytes).get<uint32_t>()) {
        if (child_.ended()) throw Restart(fmt::format("Python {}", child_.obituary()));
        return std::nullopt;
      }
      Reader frames(bytes);
      const std::string_view frame = frames.take(frames.get<uint32_t>());
      reader_.reset(frame);
      child_.consume(sizeof(uint32_t) + frame.size());
    }
    if (Record{reader_.peek()} > Record::fatal) return Record::row;
    const Record record{reader_.byte()};
    if (record >= Record::crash) {
      const std::string why(reader_.bytes());
      child_.stop(busy_grace);
      if (record == Record::defect) throw Defect(why);
      record == Record::crash ? throw Restart(why) : throw Fatal(why);
    }
    if (record == Record::reply) --awaited_;
    if (record != Record::alive) return record;
  }
}

Record Interpreter::wait_for_next() {
  child_.set_receiving(true);
  silent_since_ = never;
  while (true) {
    if (const std::optional<Record> record = next()) {
      silent_since_ = never;
      return *record;
    }
    if (context_ != nullptr) context_->extend_timeout();
    exchange_and_watch(100ms);
  }
}

TupleView Interpreter::row(size_t stream) {
  if (stream < info_.streams.size()) [[likely]]
    return reader_.row(info_.streams[stream]);
  reader_.skip();
  throw Unfit(R"(it gave a row, but declares no "outputs")");
}

Emission Interpreter::emission(std::string_view& anchors) {
  reader_.count();
  const int64_t stream = reader_.integer();
  const int64_t task = reader_.integer();
  anchors = reader_.bytes();
  return {.values = row(stream),
          .stream = static_cast<StreamId>(stream),
          .direct_to = task == 0 ? std::nullopt : std::optional(static_cast<TaskId>(task))};
}

void Interpreter::throw_out_of_turn() const {
  throw Restart("Python sent something out of turn, such as a row from open() or from a thread of its own");
}

}  // namespace stormlite::python
