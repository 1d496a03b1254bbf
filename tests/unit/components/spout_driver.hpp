// Plays the runtime's part for the tasks of one spout, with a manual clock, and goes back to its last checkpoint on
// demand. A record is its fields joined by "|", and a dead letter is "!PLACE".
#pragma once

#include <deque>

#include <zlib.h>

#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/file.hpp"
#include "runtime/sdk/spout.hpp"
#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/catch.hpp"
#include "tests/unit/run/scratch.hpp"

namespace stormlite {

using Texts = std::vector<std::string>;

class SpoutDriver {
 public:
  // `json` is the spout's options; "path" is relative to `folder`.
  SpoutDriver(const std::string& type, std::string json)
      : type_(*find_component_type(Section::spouts, type)), json_(std::move(json)) {
    create_directory(data_folder());
  }

  void write(const std::string& name, std::string_view bytes, int flags = O_TRUNC) const {
    File::open(folder / name, O_WRONLY | O_CREAT | flags).write(bytes);
  }
  void append(const std::string& name, std::string_view bytes) const { write(name, bytes, O_APPEND); }
  std::string content(const std::string& name) const { return File::open(folder / name, O_RDONLY).read_all(); }
  void write_gzip(const std::string& name, const std::string& bytes) const {
    gzFile file = gzopen((folder / name).c_str(), "w1");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
  }

  // Starts from the last checkpoint.
  void start(size_t parallelism = 1) {
    tasks_.clear();
    records.resize(committed_records_);
    const Options options = parsed_options();
    const auto mistake = [](std::string_view, const std::string& message) { throw Error(message); };
    const Shape shape = type_.describe({"source", options, {}, parallelism, folder, mistake});
    fields = shape.streams.front().fields;
    for (size_t index = 0; index < parallelism; ++index) {
      Task& task = tasks_.emplace_back(*this);
      task.facts = {.index = index,
                    .parallelism = parallelism,
                    .options = options,
                    .streams = shape.streams,
                    .topology_folder = folder,
                    .data_folder = data_folder(),
                    .tracked = true,
                    .input_fd = input_fd};
      task.component = type_.create(task);
    }
  }
  void crash() { tasks_.clear(); }
  void checkpoint() {
    if (tasks_.empty()) return;
    ++checkpoint_;
    states_.clear();
    for (Task& task : tasks_) states_.push_back(task.spout().save(CheckpointId{checkpoint_}));
    committed_records_ = records.size();
    for (Task& task : tasks_) task.spout().committed(CheckpointId{checkpoint_}, 0);
  }

  // One turn of each task, with room for that many messages. Returns whether any has more.
  bool turn(size_t room, Duration elapsed = {}) {
    time_ += elapsed;
    bool more = false;
    for (Task& task : tasks_) {
      task.room = room;
      task.spout().poll(task);
      if (room > 0 && !task.ended) more |= task.next();
    }
    return more;
  }
  const Texts& read_all(Duration elapsed = std::chrono::seconds(0)) {
    if (tasks_.empty()) start();
    for (turn(0, elapsed); turn(SIZE_MAX);) continue;
    return records;
  }
  const std::map<uint32_t, Flow>& flows() const { return tasks_.front().flows; }
  std::filesystem::path data_folder() const { return data_.path / "source"; }

  Scratch scratch;
  const std::filesystem::path& folder = scratch.path;
  int input_fd = -1;
  Texts fields;
  Texts records;
  Texts places;  // of each record
  Texts errors;  // of each dead letter
  Texts events;
  std::string obstacle;

 private:
  struct Task final : Context, SpoutOutput {
    explicit Task(SpoutDriver& owner) : driver(owner) {}
    ~Task() { component.reset(); }
    Spout& spout() const { return static_cast<Spout&>(*component); }
    bool next() {
      const Spout::Status status = spout().next(*this);
      ended = status == Spout::Status::ended;
      return status == Spout::Status::more;
    }

    const TaskInfo& info() const override { return facts; }
    Instant now() const override { return driver.time_; }
    std::span<const std::string> saved_states() const override { return driver.states_; }
    void report(std::string_view, std::string_view text) override { driver.events.emplace_back(text); }
    bool has_room() override { return room > 0; }
    void set_partition(uint32_t number) override { partition = number; }
    void set_flow(uint32_t number, Flow flow) override { flows[number] = flow; }
    void set_place(std::string_view prefix, uint64_t at) override { place = {std::string(prefix), at}; }
    void emit_values(StreamId, std::span<const Value> values) override {
      if (flows.at(partition) != Flow::active) FAIL("a record of a partition that is not active");
      std::string record;
      for (const Value value : values)
        (record += value.is(Type::text) ? std::string(value.text()) : to_json(value)) += '|';
      record.pop_back();
      add(std::move(record));
    }
    void reject(std::string_view, std::string_view where, std::string_view error) override {
      driver.errors.emplace_back(error);
      add("!" + std::string(where));
    }
    void add(std::string record) {
      room -= room > 0;
      driver.places.resize(driver.records.size());
      driver.places.push_back(place.first + std::to_string(place.second++));
      driver.records.push_back(std::move(record));
    }

    void emit_tuple(StreamId, TupleView) override {}
    void emit_as(const Emission&) override {}
    void emit_untracked(const Emission&) override {}
    void begin_message(Value) override {}
    void end_message() override {}
    MessageNumber next_number() const override { return 0; }
    void set_obstacle(std::string_view text) override { driver.obstacle = text; }
    void set_gauge(std::string_view, int64_t) override {}
    void request_checkpoint(bool) override {}
    void extend_timeout() override {}
    void stop_topology(std::string_view) override {}
    void attach(StateTableBase&) override {}
    void wake_when_writable(int) override {}
    void wake_when_readable(int) override {}
    void wake_at(Instant) override {}
    void forget(int) override {}
    std::function<void()> waker() override { return {}; }

    SpoutDriver& driver;
    TaskInfo facts;
    std::unique_ptr<Component> component;
    std::map<uint32_t, Flow> flows{{0, Flow::active}};
    std::pair<std::string, uint64_t> place;
    uint32_t partition = 0;
    size_t room = 0;
    bool ended = false;
  };

  Options parsed_options() const {
    Options options;
    std::string defaults = "{";
    for (const OptionSpec& spec : type_.options)
      if (!spec.default_json.empty()) defaults += '"' + spec.name + "\":" + spec.default_json + ',';
    defaults.back() = '}';
    TupleBuilder both;
    for (const std::string& text : {defaults, json_}) JsonReader().read(text, both);
    for (const Value object : both.view())
      for_each_member(object, [&](std::string_view name, Value value) { options.set(std::string(name), value); });
    if (options.has("path")) options.set("path", (folder / options.path("path")).string());
    return options;
  }

  const ComponentType& type_;
  std::string json_;
  Scratch data_;
  Instant time_ = Instant() + std::chrono::hours(1);
  Texts states_;
  uint64_t checkpoint_ = 0;
  size_t committed_records_ = 0;
  std::deque<Task> tasks_;
};

inline Texts sorted(Texts texts) {
  std::sort(texts.begin(), texts.end());
  return texts;
}

// The text of the Error that the step throws.
inline std::string refusal_of(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    return error.what();
  }
  return "no refusal";
}

}  // namespace stormlite

#define CHECK_REFUSED(step, words)                                 \
  do {                                                             \
    const std::string refusal = refusal_of([&] { (void)(step); }); \
    CAPTURE(refusal);                                              \
    CHECK(refusal.find(words) != std::string::npos);               \
  } while (false)
