// The part of Storm's multilang protocol that spouts and bolts share: the child's life, the framing, and the
// messages that only inform.
#pragma once

#include "runtime/components/process/subprocess.hpp"
#include "runtime/components/shell/message.hpp"
#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/output.hpp"

namespace stormlite::shell {

std::vector<OptionSpec> common_options();
// Checks those options, and returns what "outputs" declares.
std::vector<Stream> checked_streams(const Proposal& proposal);

// On each turn: exchange(), then peek() and pop() for as long as there is room, then end_turn().
class Session {
 public:
  // Starts the child, shakes hands, and sends `greeting`, to see whether the child lives to answer it. Throws Error,
  // in the child's own words, if it does not.
  Session(Context& context, std::string_view greeting);

  Buffer& outgoing() { return child_.outgoing(); }
  void send(std::string_view json);
  size_t unsent() const { return child_.unsent(); }

  // Reads no more while a message is waiting, so that back-pressure reaches the child.
  void exchange();
  // The next emit, ack, fail or sync, or nullptr if none has come. It stays the next until pop().
  const Message* peek();
  void pop() { next_ = nullptr; }
  bool is_held_up() const { return next_ != nullptr; }
  // Leaves the child's output in the pipe for so long, unless it waits for answers. A child writes each message by
  // itself, and waking for every one would cost more than the child's own work.
  void rest(Duration time);
  // Sends what was added since exchange(). Throws Restart if the child has ended, or has been silent for hang_timeout
  // while it owed an answer.
  void end_turn(bool answer_is_owed);

  // Throws Error if the emit is wrong. Once it is sent, or passed over, call answer_emit().
  Emission emission_of(const Message& emit);
  void answer_emit(const Message& emit);

  // What the child has reported with `error` since its last ack.
  const std::string& last_error() const { return last_error_; }
  // The waiting message came straight after an `error`.
  bool follows_error() const { return previous_ == Message::Kind::error; }

 private:
  void wait_for_message(Instant deadline);
  const Message* read_frame();
  bool take_note(const Message& message);
  void log(std::string_view label, Value text);
  void log_stray_output(std::string_view text);
  void show_metric(const Message& message);
  StreamId stream_of(Value name) const;
  std::string how_it_ended();
  std::string how_it_hung();

  Context& context_;
  const TaskInfo& info_;
  std::string subject_;  // "the subprocess of NAME"
  Subprocess child_;
  ChildLog log_;
  MessageReader reader_;
  const Message* next_ = nullptr;
  size_t searched_ = 0;  // of the bytes received, for the end of a message
  size_t unsent_at_exchange_ = 0;
  Instant hung_at_ = never;
  Instant rest_ends_{};
  bool child_waits_for_task_ids_ = false;
  Message::Kind current_ = Message::Kind::none;
  Message::Kind previous_ = Message::Kind::none;
  std::vector<TaskId> receivers_;
  std::vector<std::string> gauges_;
  std::string last_error_;
  bool failed_last_ = false;  // its last word on a tuple was a fail, with an error before it
  bool stray_output_reported_ = false;
};

}  // namespace stormlite::shell
