#include "runtime/task/source/message.hpp"

#include "runtime/task/protocol/tuples.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "runtime/tuple/secrets.hpp"

namespace stormlite {

void append_id(Buffer& message, Value id) {
  const LooseTuple tuple({&id, 1});
  message.put(PartHeader{PartHeader::id_stream, TaskId{}, static_cast<uint32_t>(tuple.size())});
  tuple.write(message.extend(tuple.size()));
}

void append_part(Buffer& message, const Emission& emission) {
  const EncodedTuple tuple(emission.values);
  message.put(PartHeader{emission.stream, emission.direct_to.value_or(TaskId{}), static_cast<uint32_t>(tuple.size())});
  tuple.write(message.extend(tuple.size()));
}

std::string_view id_of(std::string_view message) {
  Reader parts(message);
  if (parts.done()) return {};
  const auto header = parts.get<PartHeader>();
  return header.stream == PartHeader::id_stream ? parts.take(header.size) : std::string_view();
}

std::string_view without_id(std::string_view message) {
  const std::string_view id = id_of(message);
  return message.substr(id.empty() ? 0 : sizeof(PartHeader) + id.size());
}

bool fits(std::string_view message, const std::vector<Stream>& streams) {
  bool all_fit = true;
  for_each_emission(message, [&](const Emission& emission) {
    const size_t stream = number_of(emission.stream);
    all_fit &= stream < streams.size() && streams[stream].fields.size() == emission.values.size();
  });
  return all_fit;
}

std::string message_as_json(std::string_view message, const std::vector<Stream>& streams) {
  Buffer json;
  size_t tuples = 0;
  for_each_emission(message, [&](const Emission& emission) {
    if (tuples++ > 0) json.put(',');
    json.append(masked_json(streams[number_of(emission.stream)].fields, emission.values));
  });
  return tuples == 1 ? std::string(json.view()) : "[" + std::string(json.view()) + "]";
}

std::string message_preview(std::string_view message, const std::vector<Stream>& streams) {
  std::string first;
  for_each_emission(message, [&](const Emission& emission) {
    if (first.empty()) first = preview(streams[number_of(emission.stream)].fields, emission.values);
  });
  return first;
}

}  // namespace stormlite
