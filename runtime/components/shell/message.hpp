// What a child says in Storm's multilang protocol.
#pragma once

#include "runtime/tuple/json_reader.hpp"

namespace stormlite::shell {

inline constexpr std::string_view end_of_message = "\nend\n";

// A member that the child left out is null.
struct Message {
  enum class Kind : uint8_t { none, pid, emit, ack, fail, sync, log, error, metrics };

  Kind kind = Kind::none;
  Value id;  // an integer beyond 64 bits is given as bytes, which hold its digits
  Value tuple;
  Value anchors;
  Value stream;
  Value task;
  Value need_task_ids;
  Value text;
  Value level;
  Value name;
  Value params;
  std::string_view stray;  // what was printed before the message, or in place of one
  std::string flaw;        // why the tuple cannot be carried, if it cannot
};

class MessageReader {
 public:
  MessageReader();

  // `frame` is all that came before an end_of_message. The result is valid until the next call. Throws Error on what
  // is meant as a command and cannot be read, since passing over it could lose a tuple.
  const Message& read(std::string_view frame);

 private:
  bool try_to_read(std::string_view text);
  void read_past_stray_output(std::string_view frame);
  std::span<const Value> read_python_json(std::string_view text);

  JsonFieldReader fields_;
  Message message_;
  std::string why_unreadable_;
  TupleBuilder restored_;
  std::vector<Value> restored_values_;
};

}  // namespace stormlite::shell
