#include "runtime/sdk/fields.hpp"

#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/tuple/json_writer.hpp"

namespace stormlite {

std::optional<Value> parse_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t integer = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), integer); end == text.end())
    return error == std::errc() ? std::optional<Value>(integer) : std::nullopt;
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  return end == text.end() && error == std::errc() && std::isfinite(real) ? std::optional<Value>(real) : std::nullopt;
}

void reject_field(std::string_view name, Value value, std::string_view why) {
  throw Reject(fmt::format("the field \"{}\" is {}, which {}", name, preview(value), why));
}

bool has_subscriber(const TaskInfo& info, StreamId stream) {
  return std::ranges::any_of(info.subscriptions, [&](const Subscription& subscription) {
    return subscription.from == info.component && subscription.stream == info.streams[number_of(stream)].name;
  });
}

const std::vector<std::string>& common_fields(const Proposal& proposal) {
  const InputStream& first = proposal.inputs.at(0);
  for (const InputStream& input : proposal.inputs)
    if (input.fields != first.fields)
      proposal.mistake("inputs",
                       fmt::format("its inputs need the same fields, but \"{}\" has {} and \"{}\" has {}; put a map "
                                   "with \"outputs\" before one of them",
                                   first.component, first.fields, input.component, input.fields));
  return first.fields;
}

Shape pass_on_shape(const Proposal& proposal) {
  return {.streams = {{std::string(default_stream), common_fields(proposal)}}};
}

void require_distinct(const std::vector<std::string>& fields) {
  for (const std::string& field : fields)
    if (std::ranges::count(fields, field) > 1)
      throw Error(fmt::format("it would emit two fields called \"{}\"; rename one", field));
}

std::vector<std::pair<std::string, std::string>> named_texts(const Options& options, std::string_view option) {
  std::vector<std::pair<std::string, std::string>> members;
  if (!options.has(option)) return members;
  for_each_member(options.value(option), [&](std::string_view name, Value text) {
    if (!text.is(Type::text)) throw Error(fmt::format("\"{}\" is {}; write it as text", name, preview(text)));
    members.emplace_back(name, text.text());
  });
  return members;
}

void check_option(const Proposal& proposal, std::string_view option, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    proposal.mistake(proposal.options.has(option) ? option : "", error.what());
  }
}

FieldPicker::FieldPicker(const std::vector<InputStream>& inputs, const std::vector<std::string>& names)
    : picked_(names.size() + 1) {
  const size_t unwanted = names.size();
  for (const InputStream& input : inputs) {
    auto& [destinations, repeats] = layouts_.emplace_back();
    for (size_t name = 0; name < names.size(); ++name) {
      const size_t position = input.position_of(names[name]);
      destinations.resize(std::max(destinations.size(), position + 1), unwanted);
      if (destinations[position] == unwanted)
        destinations[position] = name;
      else
        repeats.emplace_back(destinations[position], name);
    }
  }
}

}  // namespace stormlite
