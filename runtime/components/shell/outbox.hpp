// What a shell spout's child has emitted, on its way to becoming messages.
//
// Emits that follow each other under one id, within one command, are one message, so each waits for what comes next.
// One that cannot wait, because the child wants to know where it went, makes that message leave in several parts. The
// child still hears one verdict: a fail if any part failed.
#pragma once

#include <deque>
#include <map>

#include "runtime/sdk/spout.hpp"

namespace stormlite::shell {

class Outbox {
 public:
  // A null id means untracked.
  void add(Value id, const Emission& emission);
  // No further emit belongs to the last message.
  void close() { open_id_.clear(); }
  // Emits while there is room. A message that may have more to come is kept, unless `open_too`. With `receivers` it
  // emits regardless of room, and adds there the tasks that the last emit goes to.
  void release(SpoutOutput& out, bool open_too, std::vector<TaskId>* receivers = nullptr);

  bool empty() const { return emits_.empty(); }
  bool is_full() const { return bytes_ >= max_bytes; }

  // Takes the verdict on a part. If it was the last, returns whether the whole message succeeded.
  std::optional<bool> judge(const std::string& encoded_id, bool succeeded);

 private:
  static constexpr size_t max_bytes = size_t{4} << 20;

  struct Emit {
    std::string id;  // encoded; empty if untracked
    std::string values;
    StreamId stream;
    std::optional<TaskId> direct_to;
    bool continues;  // the message of the emit before it

    size_t size() const { return sizeof(Emit) + id.size() + values.size(); }
  };
  struct Parts {
    size_t extra = 0;
    bool succeeded = true;
  };

  std::deque<Emit> emits_;
  size_t bytes_ = 0;
  std::string open_id_;
  std::map<std::string, Parts> split_;
};

}  // namespace stormlite::shell
