#include "runtime/task/committing/applier.hpp"

#include "runtime/tuple/pack.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite {
namespace {

// The payload of a dead letter of Kind::tuple.
struct SkippedTuple {
  std::string component;
  std::string stream;
  std::string values;
};

}  // namespace

Applier::Applier(Task& task, Source& source, Inheritance& inheritance, const command::Begin& begin)
    : task_(task),
      source_(source),
      finished_(inheritance.finished),
      context_(task, inheritance.saved, std::move(inheritance.component_states)),
      bolt_(context_.create<CommittingBolt>()) {
  if (const auto found = begin.apply_suspicions.find(task.plan.id); found != begin.apply_suspicions.end())
    suspicion_ = found->second;
  task.board.executed.set(inheritance.applied);
}

void Applier::begin_run() {
  applying_ = true;
  finished_ = false;
  task_.board.applying.set(true);
  context_.request_checkpoint(false);
}

CommittingBolt& Applier::bolt() {
  provenance_ = &nowhere_;
  if (std::exchange(applying_, false)) {
    bolt_->flush(*this);
    task_.board.applying.set(false);
  }
  return *bolt_;
}

void Applier::apply_carefully(const Input& input) {
  // The message's number is part of it, or kills that each happened to hit a common word would add up against it.
  const uint64_t seed = number_of(root_of(provenance_->origin.source, provenance_->number));
  const uint64_t fingerprint = hash_bytes(input.values.encoded(), seed) | 1;
  if (const auto found = suspicion_.condemned.find(fingerprint); found != suspicion_.condemned.end())
    return add_dead_letter(input.stream, input.values, found->second.error, place(), found->second.crashes);

  task_.board.applying_fingerprint.set(fingerprint);
  apply_or_reject(input);
  bolt_->flush(*this);
  task_.board.applying_fingerprint.set(0);
  task_.board.executed.add(1);
}

bool Applier::apply_again(const DeadLetter& letter) {
  const auto skipped = unpacked<SkippedTuple>(letter.payload);
  const TupleView values(skipped.values);
  const std::vector<InputStream>& inputs = task_.plan.component->input_streams;
  const auto input = std::ranges::find_if(inputs, [&](const InputStream& stream) {
    return stream.component == skipped.component && stream.name == skipped.stream &&
           stream.fields.size() == values.size();
  });
  if (input == inputs.end()) return false;

  // Every task is offered the letter, and one takes it.
  const size_t position = input - inputs.begin();
  const ComponentPlan& component = *task_.plan.component;
  uint64_t hash = 0;
  for (const size_t field : component.inputs[position].key_fields) hash = hash_value(values[field], hash);
  const bool is_keyed = !component.shape.keys.empty();
  if ((is_keyed ? owner_of(hash, component.parallelism) : letter.task_index % component.parallelism) !=
      task_.plan.index)
    return false;
  apply({values, position}, nowhere_);
  bolt();
  return true;
}

bool Applier::finish() {
  if (!finished_ && has_room()) {
    finished_ = bolt().finish(*this);
    context_.request_checkpoint(false);
  }
  if (!finished_ && source_.has_room()) task_.wake_at(task_.now());
  return finished_;
}

void Applier::add_dead_letter(size_t input_stream, TupleView values, std::string_view error, Place where,
                              uint32_t attempts) {
  const InputStream& input = task_.plan.component->input_streams.at(input_stream);
  task_.board.failed.add(1);
  task_.board.last_error.set(task_.site.layout.topology().redact(std::string(error)));
  source_.add_dead_letter(
      {.kind = DeadLetter::Kind::tuple,
       .bolt = task_.plan.name,
       .error = std::string(error),
       .attempts = attempts,
       .record = masked_json(input.fields, values),
       .place = where.text(),
       .payload = packed(SkippedTuple{input.component, input.name, std::string(values.encoded())})});
}

void Applier::emit_values(StreamId stream, std::span<const Value> values) {
  source_.router().check(stream, values.size());
  source_.emit(stream, LooseTuple(values));
}

void Applier::emit_tuple(StreamId stream, TupleView tuple) {
  source_.router().check(stream);
  source_.emit(stream, EncodedTuple(tuple));
}

void Applier::emit_as(const Emission& emission) {
  source_.router().check(emission);
  message_.clear();
  append_part(message_, emission);
  source_.emit_message(message_.view(), emission.receivers);
}

}  // namespace stormlite
