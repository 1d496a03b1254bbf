#include "runtime/components/shell/message.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

void read_message(std::string_view input) {
  shell::MessageReader reader;
  const shell::Message& message = reader.read(input);
  for (const Value value : {message.id, message.tuple, message.anchors, message.stream, message.text, message.params})
    surely([&] { return to_json(value); });
}

Inputs multilang_seeds() {
  return {
      R"({"pid": 12})",
      R"({"command": "emit", "id": 99999999999999999999, "tuple": [NaN, -Infinity, "\udce9\ud83d\ude00", {"a": 1}]})",
      R"({"command": "emit", "anchors": ["7"], "stream": "s", "task": 3, "tuple": [1.5], "need_task_ids": false})",
      "stray\n{\n \"command\": \"log\",\n \"msg\": \"hello\", \"level\": 2\n}",
      R"(printed {"command": "metrics", "name": "rows", "params": [1]})",
      R"({"command": "ack", "id": "-3"})"};
}

const Fuzzed registration({.name = "multilang", .run = read_message, .seeds = multilang_seeds});

}  // namespace
}  // namespace stormlite::fuzz
