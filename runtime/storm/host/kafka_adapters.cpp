#include "runtime/storm/host/kafka_adapters.hpp"

#include "runtime/components/publishing/row_format.hpp"
#include "runtime/sdk/fields.hpp"
#include "runtime/tuple/json_reader.hpp"

namespace stormlite::storm {
namespace {

std::vector<std::string> metadata_and(const Options& options, const std::vector<std::string>& more) {
  std::vector<std::string> fields = options.texts("metadata");
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

class FromKafka final : public Bolt {
 public:
  explicit FromKafka(Context& context)
      : picker_(context.info().inputs, metadata_and(context.info().options, {"value"})),
        is_json_(context.info().options.text("format") == "json"),
        width_(context.info().streams.front().fields.size()) {
    if (context.info().options.has("outputs")) fields_.emplace(context.info().options.texts("outputs"));
  }

  void execute(const Input& input, BoltOutput& out) override {
    const std::span<const Value> picked = picker_(input);
    row_.clear();
    for (const Value& metadata : picked.first(picked.size() - 1)) row_.add(metadata);
    try {
      add_value(picked.back(), width_ + 1 - picked.size());
    } catch (const Error& error) {
      throw Reject(error.what());
    }
    out.emit_tuple(StreamId::first, row_.view());
  }

 private:
  void add_value(Value value, size_t columns) {
    if (value.is(Type::null) || !is_json_)  // a tombstone is null in each
      for (; columns > 0; --columns) row_.add(value);
    else if (fields_)
      for (const Value& field : fields_->read(value.text())) row_.add(field);
    else
      whole_.read(value.text(), row_);
  }

  FieldPicker picker_;
  bool is_json_;
  size_t width_;
  std::optional<JsonFieldReader> fields_;
  JsonReader whole_;
  TupleBuilder row_;
};

class ToKafka final : public Bolt {
 public:
  explicit ToKafka(Context& context) : json_(context.info().inputs) {
    const TaskInfo& info = context.info();
    if (info.options.has("key")) key_.emplace(info.inputs, std::vector{info.options.text("key")});
    if (info.options.has("value")) value_.emplace(info.inputs, std::vector{info.options.text("value")});
  }

  void execute(const Input& input, BoltOutput& out) override {
    key_text_.clear();
    value_text_.clear();
    if (!value_) json_.append(value_text_, input.stream, input.values);
    out.emit(key_ ? as_text((*key_)(input)[0], key_text_) : Value(),
             value_ ? as_text((*value_)(input)[0], value_text_) : Value(value_text_.view()));
  }

 private:
  static Value as_text(Value value, Buffer& text) {
    append_plain(text, value);
    return value.is(Type::null) ? value : Value(text.view());
  }

  JsonRows json_;
  std::optional<FieldPicker> key_;
  std::optional<FieldPicker> value_;
  Buffer key_text_;
  Buffer value_text_;
};

// The real type's declarations of these options.
std::vector<OptionSpec> kafka_options(Section section, const std::vector<std::string>& names) {
  std::vector<OptionSpec> options = find_component_type(section, "kafka")->options;
  std::erase_if(options, [&](const OptionSpec& option) { return std::ranges::count(names, option.name) == 0; });
  return options;
}

Shape emitting(std::vector<std::string> fields) {
  return {.streams = {{std::string(default_stream), std::move(fields)}}};
}

Shape describe_from_kafka(const Proposal& proposal) {
  const Options& options = proposal.options;
  return emitting(
      metadata_and(options, options.has("outputs") ? options.texts("outputs") : std::vector<std::string>{"value"}));
}

}  // namespace

void register_kafka_adapters() {
  const Registration from({.name = std::string(from_kafka_type),
                           .section = Section::bolts,
                           .options = kafka_options(Section::spouts, from_kafka_options),
                           .describe = describe_from_kafka,
                           .create = construct<FromKafka>});
  const Registration to({.name = std::string(to_kafka_type),
                         .section = Section::bolts,
                         .options = kafka_options(Section::bolts, to_kafka_options),
                         .describe = [](const Proposal& /*proposal*/) { return emitting(kafka_record_fields); },
                         .create = construct<ToKafka>});
}

}  // namespace stormlite::storm
