#include "runtime/components/shell/message.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "runtime/components/shell/python_json.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::shell {
namespace {

const std::vector<std::string> members{"command", "pid",           "id",  "tuple", "anchors", "stream",
                                       "task",    "need_task_ids", "msg", "level", "name",    "params"};
constexpr size_t id_member = 2;

Message::Kind kind_of(Value command, Value process) {
  using enum Message::Kind;
  if (command.is(Type::null)) return process.is(Type::null) ? none : pid;
  constexpr std::array<std::pair<std::string_view, Message::Kind>, 7> commands{{{"emit", emit},
                                                                                {"ack", ack},
                                                                                {"sync", sync},
                                                                                {"fail", fail},
                                                                                {"log", log},
                                                                                {"error", error},
                                                                                {"metrics", metrics}}};
  for (const auto& [name, kind] : commands)
    if (command == Value(name)) return kind;
  throw Error(fmt::format("the command {} is unknown", preview(command)));
}

}  // namespace

MessageReader::MessageReader() : fields_(members), restored_values_(members.size()) {}

const Message& MessageReader::read(std::string_view frame) {
  if (!try_to_read(frame)) read_past_stray_output(frame);
  return message_;
}

bool MessageReader::try_to_read(std::string_view text) {
  try {
    message_.flaw.clear();
    std::span<const Value> values;
    try {
      values = fields_.read(text);
    } catch (const Error&) {
      const std::string standard = with_extensions_marked(text);
      if (standard == text) throw;
      values = read_python_json(standard);
    }
    message_ = {kind_of(values[0], values[1]),
                values[2],
                values[3],
                values[4],
                values[5],
                values[6],
                values[7],
                values[8],
                values[9],
                values[10],
                values[11],
                "",
                std::move(message_.flaw)};
    if (message_.kind == Message::Kind::none) throw Error("it has no \"command\"");
    return true;
  } catch (const Error& error) {
    why_unreadable_ = error.what();
    return false;
  }
}

std::span<const Value> MessageReader::read_python_json(std::string_view text) {
  const std::span<const Value> marked = fields_.read(text);
  restored_.clear();
  for (size_t member = 0; member < marked.size(); ++member) {
    const bool is_whole_id = member == id_member && marked[member].is(Type::text);
    if (!add_unmarked(marked[member], restored_) && !is_whole_id)
      message_.flaw = "an integer beyond the signed 64 bits; send it as text";
  }
  restored_.view().unpack(restored_values_);
  return restored_values_;
}

// Whatever was printed, the message is an object that runs to the end of the frame.
void MessageReader::read_past_stray_output(std::string_view frame) {
  constexpr int most_tries = 16;
  const std::string why = why_unreadable_;
  const size_t last_line = frame.rfind('\n') + 1;
  // It starts on the last line, unless it is indented JSON.
  for (const auto& [from, opening] : {std::pair(last_line, "{\""), std::pair(size_t{0}, "{\n")}) {
    size_t start = frame.find(opening, from);
    for (int tries = 0; tries < most_tries && start != std::string_view::npos; ++tries) {
      if (start > 0 && try_to_read(frame.substr(start))) {
        message_.stray = frame.substr(0, start);
        return;
      }
      start = frame.find(opening, start + 1);
    }
  }
  if (frame.find("\"command\"") != std::string_view::npos)
    throw Error(fmt::format("sent a message that cannot be read ({})", why));
  message_ = {.stray = frame};
}

}  // namespace stormlite::shell
