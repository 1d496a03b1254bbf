// The child's side of Storm's multilang protocol.
#pragma once

#include <deque>

#include "runtime/sdk/file.hpp"
#include "runtime/topology/topology.hpp"
#include "runtime/tuple/json_reader.hpp"

namespace stormlite::storm {

// A tuple for a bolt, or a command for a spout. A member that the parent left out is null.
struct Request {
  Value id;
  Value command;
  Value component;
  Value stream;
  Value task;
  Value tuple;
  std::string flaw;  // why the tuple cannot be carried, if it cannot
};

enum class LogLevel : uint8_t { trace, debug, info, warning, error };

class Parent {
 public:
  // Takes the standard streams over. What is printed from now on becomes log messages, because Storm reads a child's
  // stderr only between its own writes, and each could wait for the other.
  Parent();
  Parent(const Parent&) = delete;
  Parent& operator=(const Parent&) = delete;
  // Gives stderr back, with what has not been passed on.
  ~Parent();

  // Waits for it.
  std::string handshake();

  int fd() const { return input_.fd(); }
  // Reads once, and waits if there is nothing to read.
  void receive();
  bool has_request() const { return !frames_.empty(); }
  // Valid until the next call.
  const Request& take_request();
  // The answer to an emit. Requests that come before it wait their turn.
  void await_task_ids(std::vector<TaskId>& receivers);

  bool has_left() const { return has_left_; }
  void leave() { has_left_ = true; }

  // A message is whatever was appended here, and then what send() adds. It leaves in flush(), or with enough others.
  Buffer& outgoing() { return outgoing_; }
  void send(std::string_view json);
  void log(LogLevel level, std::string_view text);
  // Storm shows it on the component's page.
  void report_error(std::string_view text);
  void pass_on_printed_text();
  // Returns whether there was anything to send.
  bool flush();

 private:
  std::span<const Value> read_members(std::string_view frame);
  std::string take_printed_text();

  File input_;
  File output_;
  File errors_;
  File printed_;
  uint64_t passed_on_ = 0;

  std::string unframed_;
  std::deque<std::string> frames_;
  Buffer outgoing_;
  bool has_left_ = false;

  JsonFieldReader members_;
  TupleBuilder restored_;
  std::vector<Value> restored_members_;
  std::string frame_;
  std::string id_;
  Request request_;
};

}  // namespace stormlite::storm
