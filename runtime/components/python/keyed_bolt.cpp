// A KeyedBolt. The child has the states as live objects, and the table has them pickled, as of the last checkpoint.
#include <fmt/core.h>

#include "runtime/components/python/components.hpp"
#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/sdk/state_table.hpp"

namespace stormlite::python {
namespace {

class KeyedBolt final : public CommittingBolt {
 public:
  KeyedBolt(Context& context, std::unique_ptr<Interpreter> python)
      : context_(context),
        python_(std::move(python)),
        states_(context, "states", context.info().options.texts("by").size()) {
    for (const InputStream& input : context.info().inputs)
      keys_.emplace_back(input.positions_of(context.info().options.texts("by")), input.fields.size());
    restore();
    python_->call("open");
  }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& out) override {
    if (input.stream != batch_input_) send_batch();
    batch_input_ = input.stream;
    batch_.add(context_.info().inputs[input.stream], input.values, keys_[input.stream](input.values).encoded());
    const Place place = out.place();
    if (place_prefixes_.empty() || place_prefixes_.back() != place.prefix) place_prefixes_.emplace_back(place.prefix);
    undecided_.put(Copy{input.stream, input.values.encoded().size(), place_prefixes_.size() - 1, place.position});
    undecided_.append(input.values.encoded());
    ++rows_given_;
    if (undecided_.size() >= max_undecided_bytes) return flush(out);
    if (batch_.size() < batch_rows && batch_.bytes() < batch_bytes) return;
    send_batch();
    python_->exchange(true);
  }

  void flush(CommitOutput& out) override {
    send_batch();
    for (Reader copies(undecided_.view()); !copies.done();) {
      const auto copy = copies.get<Copy>();
      const TupleView values(copies.take(copy.bytes));
      const Record verdict = emit_until_other(out);
      if (verdict == Record::done) continue;
      if (verdict == Record::retry) python_->reader().real();
      const std::string_view why = python_->reader().bytes();
      // The call may have left its state half changed, which only a rollback undoes.
      if (verdict != Record::reject) throw Error(std::string(why));
      out.dead_letter(copy.input, values, why, {place_prefixes_[copy.place_prefix], copy.position});
    }
    undecided_.clear();
    place_prefixes_.clear();
  }

  void poll(CommitOutput& /*out*/) override {
    python_->exchange(false);
    if (python_->next()) python_->throw_out_of_turn();
  }

  void tick(CommitOutput& out) override { run_hook("tick", out); }
  bool finish(CommitOutput& out) override { return run_hook("finish", out); }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const TupleView shown = python_->call("show", Value::of_bytes(key.encoded())).members();
    members.add_all(shown);
    return !shown.empty();
  }

  std::string save(CheckpointId /*checkpoint*/) override {
    MarshalReader& reader = python_->reader();
    python_->ask("collect");
    for (Record record{}; (record = python_->wait_for_next()) != Record::reply;) {
      if (record != Record::state) python_->throw_out_of_turn();
      reader.count();
      const TupleView key(reader.bytes());
      const std::string_view pickled = reader.bytes();
      const auto* entry = states_.find(key);
      if (pickled.empty()) {
        if (entry != nullptr) states_.erase(*entry);
      } else if (entry == nullptr || entry->value() != pickled) {
        states_.update(key) = pickled;
      }
    }
    reader.skip();
    return {};
  }

 private:
  // Stands before each tuple in undecided_.
  struct Copy {
    size_t input;
    size_t bytes;
    size_t place_prefix;
    uint64_t position;
  };
  static constexpr size_t max_undecided_bytes = size_t{4} << 20;

  void restore() {
    TupleBuilder entries;
    const auto send = [&] {
      python_->call("restore", Value::of_list(entries.view()));
      entries.clear();
    };
    for (size_t slot = 0; slot < states_.slot_count(); ++slot) {
      const auto* entry = states_.at_slot(slot);
      if (entry == nullptr) continue;
      entries.open_list();
      entries.add(Value::of_bytes(entry->key().encoded()));
      entries.add(Value::of_list(entry->key()));
      entries.add(Value::of_bytes(entry->value()));
      entries.close();
      if (entries.encoded_size() >= batch_bytes) send();
    }
    send();
  }

  void send_batch() {
    if (batch_.size() > 0) python_->send(batch_, rows_given_ - batch_.size(), batch_input_);
  }

  bool run_hook(std::string_view hook, CommitOutput& out) try {
    python_->ask(hook);
    if (emit_until_other(out) != Record::reply) python_->throw_out_of_turn();
    return python_->reader().value() == Value(true);
  } catch (const Unfit& unfit) {
    throw Fatal(fmt::format("in {}(), {}", hook, unfit.what()));
  }

  // Emits the rows that come, and returns the first record that is something else.
  Record emit_until_other(CommitOutput& out) {
    while (true) {
      switch (const Record record = python_->wait_for_next()) {
        case Record::row: out.emit_tuple(StreamId::first, python_->row(0)); break;
        case Record::rows:
          for (size_t left = python_->reader().count(); left > 0; --left)
            out.emit_tuple(StreamId::first, python_->row(0));
          break;
        case Record::emit: {
          std::string_view anchors;
          out.emit_as(python_->emission(anchors));
          break;
        }
        case Record::at: python_->reader().integer(); break;  // calls run in order
        default: return record;
      }
    }
  }

  Context& context_;
  std::unique_ptr<Interpreter> python_;
  StateTable<std::string> states_;
  std::vector<KeyPicker> keys_;
  RowBatch batch_;
  size_t batch_input_ = 0;
  uint64_t rows_given_ = 0;
  Buffer undecided_;  // the tuples without a verdict, in case one is rejected
  std::vector<std::string> place_prefixes_;
};

}  // namespace

std::unique_ptr<Component> make_keyed_bolt(Context& context, std::unique_ptr<Interpreter> python) {
  return std::make_unique<KeyedBolt>(context, std::move(python));
}

}  // namespace stormlite::python
