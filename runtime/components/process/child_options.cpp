#include "runtime/components/process/child_options.hpp"

#include <fmt/core.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

[[noreturn]] void throw_bad_outputs(Value found) {
  throw Error(fmt::format(R"("outputs" has {} where field names belong; write ["word"], or by stream )"
                          R"({{"default": ["word"], "errors": ["line"]}})",
                          preview(found)));
}

Stream stream_of(std::string_view name, Value fields) {
  if (!fields.is(Type::list)) throw_bad_outputs(fields);
  Stream stream{.name = std::string(name)};
  for (const Value field : fields.items()) {
    if (!field.is(Type::text)) throw_bad_outputs(field);
    stream.fields.emplace_back(field.text());
  }
  return stream;
}

}  // namespace

std::vector<Stream> declared_streams(const Options& options) {
  if (!options.has("outputs")) return {};
  const Value outputs = options.value("outputs");
  if (!outputs.is(Type::object)) return {stream_of(default_stream, outputs)};
  std::vector<Stream> streams;
  for_each_member(outputs, [&](std::string_view name, Value fields) {
    streams.insert(name == default_stream ? streams.begin() : streams.end(), stream_of(name, fields));
  });
  return streams;
}

std::map<std::string, std::string> declared_env(const Options& options) {
  std::map<std::string, std::string> env;
  if (!options.has("env")) return env;
  for_each_member(options.value("env"), [&](std::string_view name, Value value) {
    if (name.empty() || name.find('=') != std::string_view::npos)
      throw Error(fmt::format(R"("env" has {}, which cannot be the name of a variable)", preview(name)));
    if (value.is(Type::null) || value.type() > Type::text)
      throw Error(fmt::format(R"("env" gives {} for {}; write text or a number)", describe(value.type()), name));
    env.emplace(name, value.is(Type::text) ? std::string(value.text()) : to_json(value));
  });
  return env;
}

}  // namespace stormlite
