#include "runtime/components/kafka/record_format.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace stormlite::kafka {
namespace {

// In the order of RecordFormat::Part.
constexpr std::array<std::string_view, 6> part_names = {"topic", "partition", "offset", "key", "timestamp", "headers"};

std::string_view view_of(const void* data, size_t size) { return {static_cast<const char*>(data), size}; }

}  // namespace

std::vector<OptionSpec> RecordFormat::options() {
  return {{.name = "format",
           .kind = OptionKind::text,
           .help = "How to read a record's value",
           .default_json = R"("text")",
           .choices = {"text", "json", "bytes"}},
          {.name = "outputs",
           .kind = OptionKind::texts,
           .help = R"(With "format": "json", the fields to take from the value, in place of `value`)"},
          {.name = "metadata",
           .kind = OptionKind::texts,
           .help = fmt::format("The fields that come first, out of {}", fmt::join(part_names, ", ")),
           .default_json = R"(["topic", "partition", "offset", "key"])"}};
}

Stream RecordFormat::describe(const Proposal& proposal) {
  const Options& options = proposal.options;
  Stream stream{std::string(default_stream), options.texts("metadata")};
  for (const std::string& name : stream.fields)
    if (std::ranges::count(part_names, name) == 0)
      proposal.mistake("metadata",
                       fmt::format(R"(a record has no "{}": choose from {})", name, fmt::join(part_names, ", ")));

  if (options.has("outputs") && options.text("format") != "json")
    proposal.mistake("outputs", R"("outputs" are taken from JSON: add "format": "json")");
  for (const std::string& name :
       options.has("outputs") ? options.texts("outputs") : std::vector<std::string>{"value"}) {
    if (std::ranges::count(stream.fields, name) > 0)
      proposal.mistake("outputs",
                       fmt::format(R"("{}" would be emitted twice: leave it out here or in "metadata")", name));
    stream.fields.push_back(name);
  }
  return stream;
}

std::string RecordFormat::place_prefix(std::string_view topic, int32_t partition) {
  return fmt::format("{}[{}]@", topic, partition);
}

RecordFormat::RecordFormat(const Options& options) : as_bytes_(options.text("format") == "bytes") {
  for (const std::string& name : options.texts("metadata"))
    metadata_.push_back(static_cast<Part>(std::ranges::find(part_names, name) - part_names.begin()));
  const std::vector<std::string> outputs = options.texts("outputs");
  if (options.has("outputs")) {
    json_fields_.emplace(outputs);
  } else if (options.text("format") == "json") {
    whole_json_.emplace();
  }
  values_.resize(metadata_.size() + (json_fields_ ? outputs.size() : 1));
}

bool RecordFormat::emit(const rd_kafka_message_t& record, std::string_view topic, SpoutOutput& out) {
  try {
    decode(record, topic);
    out.emit_values(StreamId::first, values_);
    return true;
  } catch (const Fatal&) {
    throw;
  } catch (const Error& error) {
    out.reject(view_of(record.payload, record.len),
               fmt::format("{}{}", place_prefix(topic, record.partition), record.offset), error.what());
    return false;
  }
}

void RecordFormat::decode(const rd_kafka_message_t& record, std::string_view topic) {
  auto to = values_.begin();
  for (const Part part : metadata_) *to++ = part_of(record, topic, part);

  const std::string_view value = view_of(record.payload, record.len);
  if (record.payload == nullptr) {
    std::fill(to, values_.end(), Value());  // a tombstone
  } else if (json_fields_) {
    std::ranges::copy(json_fields_->read(value), to);
  } else if (whole_json_) {
    json_.clear();
    whole_json_->read(value, json_);
    *to = json_.view()[0];
  } else {
    *to = content(record.payload, record.len);
  }
}

Value RecordFormat::part_of(const rd_kafka_message_t& record, std::string_view topic, Part part) {
  switch (part) {
    case Part::topic: return topic;
    case Part::partition: return record.partition;
    case Part::offset: return record.offset;
    case Part::key: return content(record.key, record.key_len);
    case Part::headers: return headers_of(record);
    case Part::timestamp: break;
  }
  const int64_t time = rd_kafka_message_timestamp(&record, nullptr);
  return time < 0 ? Value() : Value(time);
}

Value RecordFormat::headers_of(const rd_kafka_message_t& record) {
  headers_.clear();
  if (rd_kafka_headers_t* headers = nullptr;
      rd_kafka_message_headers(&record, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const char* name = nullptr;
    const void* data = nullptr;
    size_t size = 0;
    for (size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &data, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i) {
      headers_.add(name);
      headers_.add(content(data, size));
    }
  }
  return Value::of_object(headers_.view());
}

Value RecordFormat::content(const void* data, size_t size) const {
  if (data == nullptr) return {};
  return as_bytes_ ? Value::of_bytes(view_of(data, size)) : Value(view_of(data, size));
}

}  // namespace stormlite::kafka
