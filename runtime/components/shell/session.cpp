#include "runtime/components/shell/session.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/components/process/child_options.hpp"
#include "runtime/components/shell/handshake.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite::shell {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;
using Clock = std::chrono::steady_clock;

// A child that takes longer than this to set itself up, after its handshake, goes on doing so while the topology runs.
constexpr Duration greeting_patience = 5s;
constexpr size_t max_gauges = 4;
constexpr size_t longest_error = 8000;

std::string as_text(Value value) { return value.is(Type::text) ? std::string(value.text()) : to_json(value); }

bool wants_task_ids(const Message& emit) { return emit.need_task_ids != Value(false); }

// Storm's adapters spell "not direct" as 0, or leave the task out.
bool is_direct(const Message& emit) { return !emit.task.is(Type::null) && emit.task != Value(0); }

}  // namespace

std::vector<OptionSpec> common_options() {
  return {
      {.name = "command",
       .kind = OptionKind::texts,
       .help = "The program and its arguments. It runs in the topology's folder, with no shell",
       .required = true},
      {"outputs", OptionKind::any, "The fields that it emits: a list of names, or an object of such lists by stream"},
      {"conf", OptionKind::object, "Added to the Storm configuration that the child is given"},
      {"env", OptionKind::object, "Added to the child's environment"}};
}

std::vector<Stream> checked_streams(const Proposal& proposal) {
  const std::vector<std::string> command = proposal.options.texts("command");
  const bool is_whole_line = command.size() == 1 && command[0].find(' ') != std::string::npos &&
                             !std::filesystem::exists(proposal.topology_folder / command[0]);
  if (command.empty() || is_whole_line)
    proposal.mistake("command", R"("command" is a list of a program and its arguments, like ["python3", "split.py"])");
  declared_env(proposal.options);
  return declared_streams(proposal.options);
}

Session::Session(Context& context, std::string_view greeting)
    : context_(context),
      info_(context.info()),
      subject_(fmt::format("the subprocess of \"{}\"", info_.component)),
      child_({info_.options.texts("command"), info_.topology_folder, declared_env(info_.options)}, &context),
      log_(&context) {
  const std::filesystem::path pid_folder = info_.data_folder / fmt::format("pids-{}", info_.index);
  std::filesystem::remove_all(pid_folder);
  std::filesystem::create_directories(pid_folder);
  send(handshake(info_, pid_folder));
  wait_for_message(Clock::now() + info_.hang_timeout);
  if (next_ == nullptr) throw Error(how_it_hung());
  if (next_->kind != Kind::pid) throw Error(subject_ + R"( did not answer the handshake with {"pid": ...})");
  pop();

  send(greeting);
  wait_for_message(Clock::now() + std::min(greeting_patience, info_.hang_timeout));
  context_.wake_at(context_.now());
}

void Session::wait_for_message(Instant deadline) {
  while (peek() == nullptr && Clock::now() < deadline) {
    if (child_.ended()) throw Error(how_it_ended());
    child_.exchange(20ms);
    context_.extend_timeout();
  }
}

void Session::send(std::string_view json) {
  outgoing().append(json);
  outgoing().append(end_of_message);
}

void Session::exchange() {
  child_.set_receiving(peek() == nullptr && rest_ends_ <= context_.now());
  child_.exchange();
  unsent_at_exchange_ = child_.unsent();
}

void Session::rest(Duration time) {
  if (!child_waits_for_task_ids_) rest_ends_ = context_.now() + time;
}

void Session::end_turn(bool answer_is_owed) {
  if (is_held_up() || !answer_is_owed) hung_at_ = never;
  if (is_held_up()) return;
  if (child_.ended()) throw Restart(how_it_ended(), failed_last_);
  if (hung_at_ <= context_.now()) throw Restart(how_it_hung());
  if (answer_is_owed && hung_at_ == never) hung_at_ = context_.now() + info_.hang_timeout;
  context_.wake_at(rest_ends_ > context_.now() ? rest_ends_ : hung_at_);
  if (child_.unsent() > unsent_at_exchange_ && (child_.exchange() || child_.ended())) context_.wake_at(context_.now());
  unsent_at_exchange_ = child_.unsent();
}

const Message* Session::peek() {
  while (next_ == nullptr) {
    const Message* message = read_frame();
    if (message == nullptr) break;
    if (!take_note(*message)) next_ = message;
  }
  return next_;
}

const Message* Session::read_frame() {
  const std::string_view received = child_.received();
  const size_t end = received.find(end_of_message, searched_);
  if (std::min(end, received.size()) > max_tuple_bytes)
    throw Restart(fmt::format("{} wrote over {} MiB without an \"end\" line, starting with {}", subject_,
                              max_tuple_bytes >> 20, preview(received)));
  if (end == std::string_view::npos) {
    searched_ = received.size() - std::min(received.size(), end_of_message.size());
    return nullptr;
  }
  searched_ = 0;
  child_.consume(end + end_of_message.size());
  try {
    return &reader_.read(received.substr(0, end));
  } catch (const Error& error) {
    throw Restart(fmt::format("{} {}", subject_, error.what()));
  }
}

// True if nothing more is to be done with the message.
bool Session::take_note(const Message& message) {
  if (!message.stray.empty()) log_stray_output(message.stray);
  if (message.kind == Kind::none) return true;
  hung_at_ = never;
  previous_ = std::exchange(current_, message.kind);
  switch (message.kind) {
    case Kind::log: {
      constexpr std::array<std::string_view, 5> levels{"trace", "debug", "info", "warning", "error"};
      const bool known = message.level.is(Type::integer) && message.level.bits() < levels.size();
      log(known ? levels[message.level.bits()] : "info", message.text);
      return true;
    }
    case Kind::error:
      log("error", message.text);
      last_error_ = masked_text(as_text(message.text));
      // A traceback ends with what matters.
      if (last_error_.size() > longest_error) last_error_.replace(0, last_error_.size() - longest_error, "...");
      context_.report("error", last_error_);
      return true;
    case Kind::metrics: show_metric(message); return true;
    case Kind::fail: failed_last_ = !last_error_.empty(); return false;
    case Kind::ack:
      failed_last_ = false;
      last_error_.clear();
      return false;
    default: return false;
  }
}

void Session::log(std::string_view label, Value text) { log_.add(fmt::format("{}: {}\n", label, as_text(text))); }

void Session::log_stray_output(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  if (text.empty()) return;
  log("stdout", text);
  if (!std::exchange(stray_output_reported_, true))
    context_.report("stray_output",
                    fmt::format("{} wrote {} to its standard output, which is for the protocol. A stray "
                                "print() or console.log()? Such text goes to the logs.",
                                subject_, preview(text)));
}

void Session::show_metric(const Message& message) {
  const std::string name = as_text(message.name);
  const bool is_gauge = message.params.is(Type::integer);
  if (is_gauge && gauges_.size() < max_gauges && std::ranges::count(gauges_, name) == 0) gauges_.push_back(name);
  if (is_gauge && std::ranges::count(gauges_, name) > 0)
    context_.set_gauge(name, message.params.integer());
  else
    log("metric " + name, message.params);
}

StreamId Session::stream_of(Value name) const {
  if (name.is(Type::null)) name = default_stream;
  for (size_t position = 0; position < info_.streams.size(); ++position)
    if (name == Value(info_.streams[position].name)) return static_cast<StreamId>(position);
  throw Error(fmt::format(R"({} emitted on the undeclared stream {}; add it to "outputs")", subject_, preview(name)));
}

Emission Session::emission_of(const Message& emit) {
  if (!emit.flaw.empty()) throw Error(fmt::format("{} emitted {}", subject_, emit.flaw));
  if (!emit.tuple.is(Type::list))
    throw Error(fmt::format("{} emitted {}, but a tuple is a list of values", subject_, preview(emit.tuple)));
  Emission emission{emit.tuple.items(), stream_of(emit.stream)};
  const Stream& stream = info_.streams[number_of(emission.stream)];
  if (emission.values.size() != stream.fields.size())
    throw Error(fmt::format(R"({} emitted {}, but "outputs" gives the stream "{}" the fields [{}])", subject_,
                            preview(emit.tuple), stream.name, fmt::join(stream.fields, ", ")));
  if (is_direct(emit)) {
    if (!emit.task.is(Type::integer) || emit.task.bits() > UINT16_MAX)
      throw Error(fmt::format("{} emitted to {}, which is not a task's id", subject_, preview(emit.task)));
    emission.direct_to = static_cast<TaskId>(emit.task.integer());
  } else if (wants_task_ids(emit)) {
    emission.receivers = &receivers_;
  }
  return emission;
}

void Session::answer_emit(const Message& emit) {
  child_waits_for_task_ids_ = !is_direct(emit) && wants_task_ids(emit);
  if (!child_waits_for_task_ids_) return;
  outgoing().put('[');
  for (const TaskId& receiver : receivers_) {
    if (&receiver != receivers_.data()) outgoing().put(',');
    append_json(outgoing(), number_of(receiver));
  }
  send("]");
  receivers_.clear();
}

std::string Session::how_it_ended() {
  log_stray_output(child_.received());
  std::string text = fmt::format("{} {}", subject_, child_.obituary());
  if (!last_error_.empty()) text += "\nIt reported: " + last_error_;
  if (!child_.received().empty()) text += "\nIts output ended with " + preview(child_.received());
  return text;
}

std::string Session::how_it_hung() {
  child_.stop({});
  std::string text = fmt::format("{} hung: it gave no answer for {}", subject_, format_duration(info_.hang_timeout));
  if (!child_.received().empty())
    text += fmt::format(R"(, only {} with no "end" line after it)", preview(child_.received()));
  return child_.last_words().empty() ? text : text + ". It last printed:\n" + child_.last_words();
}

}  // namespace stormlite::shell
