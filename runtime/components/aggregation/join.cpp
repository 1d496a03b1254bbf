#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/components/aggregation/schedule.hpp"
#include "runtime/components/aggregation/timed_bolt.hpp"
#include "runtime/sdk/state_table.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

constexpr StreamId unmatched_records{2};

// The left input's fields, then the right one's without its key.
struct JoinedFields {
  JoinedFields(const Options& options, const std::vector<InputStream>& inputs) {
    if (inputs.size() != 2) throw Error("a join needs exactly two inputs, the left and then the right");
    for (size_t side = 0; side < 2; ++side) {
      try {
        keys[side] = inputs[side].positions_of(TimedBolt::names_for(options, "by", side));
      } catch (const Error& error) {
        throw Error(fmt::format("in \"{}\" {}{}", inputs[side].component, error.what(),
                                side == 1 ? "; \"right_by\" names the second input's key" : ""));
      }
      labels[side] = inputs[0].component == inputs[1].component ? inputs[side].name : inputs[side].component;
    }
    if (keys[0].size() != keys[1].size()) throw Error(R"("by" and "right_by" need the same number of fields)");
    names = inputs[0].fields;
    for (size_t field = 0; field < inputs[1].fields.size(); ++field) {
      if (std::ranges::count(keys[1], field) > 0) continue;
      const std::string& name = inputs[1].fields[field];
      names.push_back(std::ranges::count(inputs[0].fields, name) > 0 ? labels[1] + "_" + name : name);
      right_fields.push_back(field);
    }
  }

  std::vector<std::string> names;
  std::array<std::string, 2> labels;
  std::array<std::vector<size_t>, 2> keys;
  std::vector<size_t> right_fields;
};

class JoinBolt final : public TimedBolt {
 public:
  explicit JoinBolt(Context& context)
      : TimedBolt(context, span_of(context.info().options, "within") + 1),
        context_(context),
        within_(span_of(context.info().options, "within")),
        fields_(context.info().options, context.info().inputs),
        right_part_(fields_.right_fields, context.info().inputs[1].fields.size()),
        right_key_(fields_.keys[1], context.info().inputs[1].fields.size()),
        records_(context, "records", fields_.keys[0].size()) {
    for (size_t slot = 0; slot < records_.slot_count(); ++slot) {
      const Entry* record = records_.at_slot(slot);
      if (record == nullptr) continue;
      const auto [key, number] = split_key(record->key(), records_.grouped_by);
      index(schedule_[key], number[0].integer(), *record);
      next_number_ = std::max(next_number_, number[0].integer() + 1);
    }
  }

  static Shape shape(const Proposal& proposal) {
    const JoinedFields fields(proposal.options, proposal.inputs);
    std::vector<std::string> lone = fields.names;
    lone.emplace_back("input");
    Shape shape = TimedBolt::shape(proposal, fields.names, lone);
    shape.streams.push_back({"unmatched", lone});
    if (std::ranges::count(fields.names, "input") > 0)
      proposal.mistake("", R"(the stream "unmatched" has a field "input" of its own; rename that field with a map)");
    check_option(proposal, "within", [&] { span_of(proposal.options, "within"); });
    depend_on(shape, proposal.options, {"right_by", "right_time", "within"});
    shape.identity["inputs"] = fmt::format("{} {}", proposal.inputs[0].fields, proposal.inputs[1].fields);
    return shape;
  }

  // The records that are waiting, by input.
  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Waiting* waiting = schedule_.find(key);
    for (size_t side = 0; waiting != nullptr && side < 2; ++side) {
      members.add(fields_.labels[side]);
      members.open_list();
      for (const auto& [rank, record] : waiting->sides[side]) show(record->value(), members);
      members.close();
    }
    return waiting != nullptr;
  }

 private:
  struct Record {
    std::string values;  // its part of a joined row
    Time time = 0;
    uint8_t side = 0;
    bool matched = false;
  };
  using Entry = StateTable<Record>::Entry;
  using Rank = std::pair<Time, int64_t>;  // the number tells records of one time apart
  struct Waiting {
    std::array<PooledMap<Rank, const Entry*>, 2> sides;
  };

  void show(const Record& record, TupleBuilder& to) const {
    const std::vector<std::string>& names = context_.info().inputs[record.side].fields;
    to.open_object();
    for (size_t position = 0; const Value value : TupleView(record.values)) {
      to.add(names[record.side == 0 ? position : fields_.right_fields[position]]);
      to.add(value);
      ++position;
    }
    to.close();
  }

  TupleView part_of(const Input& input) { return input.stream == 0 ? input.values : right_part_(input.values); }

  void admit(const Input& input, TupleView key, Time time, CommitOutput& out) override {
    const size_t side = input.stream;
    const TupleView values = part_of(input);
    if (!can_match(side, key)) return out.emit_tuple(unmatched_records, lone_row(side, key, values));

    auto& waiting = schedule_[key];
    const auto& others = waiting.sides[1 - side];
    bool matched = false;
    for (auto other = others.lower_bound(Rank{time - within_, 0});
         other != others.end() && other->first.first <= time + within_; ++other) {
      const Record& partner = other->second->value();
      row_.clear();
      row_.add_all(side == 0 ? values : TupleView(partner.values));
      row_.add_all(side == 0 ? TupleView(partner.values) : values);
      out.emit_tuple(StreamId::first, row_.view());
      if (!partner.matched) records_.change(*other->second).matched = true;
      matched = true;
    }

    row_.clear();
    row_.add_all(key);
    row_.add(next_number_);
    const Entry& entry = records_.find_or_add(row_.view());
    // Member by member, so as to use the memory that an earlier record has left.
    Record& record = records_.change(entry);
    record.values = values.encoded();
    record.time = time;
    record.side = side;
    record.matched = matched;
    index(waiting, next_number_++, entry);
  }

  // As in SQL, null equals nothing. Keys of two types are equal neither, which is seldom meant.
  bool can_match(size_t side, TupleView key) {
    uint64_t types = 0;
    for (const Value value : key) {
      if (value.is(Type::null)) return false;
      types = types * 16 + static_cast<uint64_t>(value.type());
    }
    if (first_key_types_[side]) return true;
    first_key_types_[side] = types;
    if (first_key_types_[1 - side].value_or(types) != types)
      context_.report("mistake",
                      fmt::format("the key {} of \"{}\" has another type than the first key of \"{}\", and "
                                  "42 never matches \"42\"; convert one with tonumber or tostring in a map",
                                  preview(Value::of_list(key)), fields_.labels[side], fields_.labels[1 - side]));
    return true;
  }

  void index(Schedule<Waiting>::Slot& waiting, int64_t number, const Entry& entry) {
    const Record& record = entry.value();
    auto& side = waiting.sides[record.side];
    side.emplace_hint(side.end(), Rank{record.time, number}, &entry);
    schedule_.bring_forward(waiting, record.time + within_ + 1);
  }

  size_t entry_count() const override { return records_.size(); }
  Time next_due() const override { return schedule_.next_due(); }

  void release_next(CommitOutput& out) override {
    auto& waiting = schedule_.next();
    const auto oldest = [&](size_t side) {
      return waiting.sides[side].empty() ? after_all_time : waiting.sides[side].begin()->first.first;
    };
    const size_t side = oldest(0) <= oldest(1) ? 0 : 1;
    const Entry& record = *waiting.sides[side].begin()->second;
    if (!record.value().matched)
      out.emit_tuple(unmatched_records, lone_row(side, waiting.key(), TupleView(record.value().values)));
    records_.erase(record);
    waiting.sides[side].erase(waiting.sides[side].begin());
    const Time next = std::min(oldest(0), oldest(1));
    next == after_all_time ? schedule_.erase(waiting) : schedule_.set_due(waiting, next + within_ + 1);
  }

  TupleView late_row(const Input& input) override {
    return lone_row(input.stream, input.stream == 0 ? TupleView() : right_key_(input.values), part_of(input));
  }

  // A joined row with nulls for the missing side, except in the key, and then the name of its input.
  TupleView lone_row(size_t side, TupleView key, TupleView values) {
    row_.clear();
    const std::vector<size_t>& left_keys = fields_.keys[0];
    const size_t left_fields = fields_.names.size() - fields_.right_fields.size();
    for (size_t field = 0; side == 1 && field < left_fields; ++field) {
      const size_t in_key = std::ranges::find(left_keys, field) - left_keys.begin();
      row_.add(in_key < left_keys.size() ? key[in_key] : Value());
    }
    row_.add_all(values);
    for (size_t field = 0; side == 0 && field < fields_.right_fields.size(); ++field) row_.add({});
    row_.add(fields_.labels[side]);
    return row_.view();
  }

  Context& context_;
  const Time within_;
  const JoinedFields fields_;
  KeyPicker right_part_;
  KeyPicker right_key_;
  StateTable<Record> records_;  // by key and number
  int64_t next_number_ = 0;
  Schedule<Waiting> schedule_;
  std::array<std::optional<uint64_t>, 2> first_key_types_;
  TupleBuilder row_;
};

const Registration join_type({
    .name = "join",
    .section = Section::bolts,
    .summary = "Pairs the records of two inputs that have the same key and are close in time",
    .options = TimedBolt::options_with({
        {.name = "by", .kind = OptionKind::texts, .help = "The key's fields", .required = true},
        {.name = "within",
         .kind = OptionKind::duration,
         .help = "How far apart the two records of a pair may be, in either order",
         .required = true},
        {"right_by", OptionKind::texts, "The key's fields in the second input, if they have other names"},
        {"right_time", OptionKind::text, "The time's field in the second input, if it has another name"},
        {"right_time_format", OptionKind::text, "The time's format in the second input, if it has another"},
    }),
    .describe = JoinBolt::shape,
    .create = construct<JoinBolt>,
});

}  // namespace
}  // namespace stormlite
