// A Python process that hosts one task's code. Both ways, a frame is a u32 length and that many bytes. Ours hold one
// command, a marshalled tuple (name, arguments...); see the on_NAME methods in runtime/sdk/python. The child's hold
// records: a tag, then the marshalled values listed below.
#pragma once

#include "runtime/components/process/subprocess.hpp"
#include "runtime/components/python/marshal.hpp"
#include "runtime/sdk/output.hpp"

namespace stormlite::python {

// Input rows are numbered as they are sent. "The row" is the one at a cursor, which a verdict moves on by one.
enum class Record : uint8_t {
  row,      // it has no tag: a row for the first stream, anchored to the row
  at,       // number: moves the cursor
  done,     // a verdict
  fail,     // a verdict; text
  reject,   // a verdict; text
  retry,    // a verdict; seconds, text
  extend,   // only after on_held
  hold,     // the row's `done` will not ack it
  on_held,  // a Held, then a verdict or `extend` for it
  rows,     // a list of what `row` holds
  emit,     // (stream, task or 0, Helds, values)
  message,  // (position, id, [(stream, row)...])
  state,    // (key, pickled state or nothing)
  reply,    // value: ends each command other than "rows"
  alive,
  crash,   // text
  defect,  // text
  fatal,   // text
};

// What the user's function or class turned out to be.
struct Traits {
  bool keyed = false;
  bool batches = false;
  bool ticks = false;
  bool takes_position = false;
  bool hears_acks = false;
  bool hears_fails = false;
};

class Interpreter {
 public:
  // Each waits for the user's code to be imported, and throws Error with the child's own message if it cannot be.
  Interpreter(Context& context, bool is_spout);
  // For describe(). The code is only imported.
  Interpreter(const TaskInfo& info, bool is_spout);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  const Traits& traits() const { return traits_; }

  // Sends a command that has a reply.
  void ask(std::string_view command, std::optional<Value> argument = {});
  bool awaits_reply() const { return awaited_ > 0; }
  // Sends a command whose reply is all that is expected, and waits for it. Valid until the next call.
  Value call(std::string_view command, std::optional<Value> argument = {});
  // Each row will get a verdict.
  void send(RowBatch& batch, uint64_t first_number, size_t input);

  // Moves bytes without blocking. `owes_verdicts` is whether the child has rows to work on. Unless `has_room`, it is
  // left to wait. Throws Restart if it has been silent for too long.
  void exchange(bool owes_verdicts, bool has_room = true);
  // The next record that has arrived, whose values the caller then takes from reader(). Throws Restart or Fatal if the
  // child has crashed or died.
  std::optional<Record> next();
  // The same, but blocks.
  Record wait_for_next();
  MarshalReader& reader() { return reader_; }

  // Reads a row. Throws Unfit.
  TupleView row(size_t stream);
  // Reads an `emit` record.
  Emission emission(std::string_view& anchors);

  [[noreturn]] void throw_out_of_turn() const;

 private:
  Interpreter(const TaskInfo& info, Context* context, bool is_spout);
  void import_code(bool is_spout);
  size_t begin_command(std::string_view command, size_t arguments);
  void end_command(size_t start);
  void exchange_and_watch(Duration wait);

  const TaskInfo& info_;
  Context* context_;
  Subprocess child_;
  MarshalReader reader_;
  Traits traits_;
  size_t awaited_ = 0;
  bool busy_ = false;
  Duration patience_;
  Instant silent_since_ = never;
};

}  // namespace stormlite::python
