#include <algorithm>

#include <fmt/core.h>

#include "runtime/topology/draft.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

const Stream* find_stream(const DraftComponent& from, const DraftInput& input, Mistakes& mistakes) {
  const std::string name = input.keys.options.text("stream");
  std::vector<std::string> names;
  for (const Stream& stream : from.plan.shape.streams) {
    if (stream.name == name) return &stream;
    names.push_back(stream.name);
  }
  mistakes.add(input.place_of("stream"), names.empty()
                                             ? from.title() + " emits nothing; read from the component before it"
                                             : fmt::format("{} has no stream {}; {}", from.title(), preview(name),
                                                           suggest(name, names, "streams")));
  return nullptr;
}

// False unless all of them are known.
bool find_input_streams(DraftComponent& draft, const Drafts& drafts, Mistakes& mistakes) {
  std::vector<InputStream>& found = draft.plan.input_streams;
  for (const DraftInput& input : draft.inputs) {
    if (!input.from || !drafts[*input.from].described || input.keys.refused.contains("stream")) continue;
    const DraftComponent& from = drafts[*input.from];
    const Stream* stream = find_stream(from, input, mistakes);
    if (stream == nullptr) continue;
    const auto is_the_same = [&](const InputStream& other) {
      return other.component == from.plan.name && other.name == stream->name;
    };
    if (std::ranges::any_of(found, is_the_same))
      mistakes.add(input.place, fmt::format("{} reads this stream twice; remove one of them", draft.title()));
    found.push_back({*stream, from.plan.name});
  }
  return found.size() == draft.inputs.size() && (draft.section == Section::spouts || !found.empty());
}

// A shape seldom depends on an amount, so a wrong one need not hide the mistakes downstream.
bool can_be_described(const DraftComponent& draft) {
  return draft.specs && std::ranges::none_of(*draft.specs, [&](const OptionSpec& spec) {
           const bool is_amount =
               spec.kind == OptionKind::integer || spec.kind == OptionKind::number || spec.kind == OptionKind::duration;
           return draft.keys.refused.contains(spec.name) && (spec.required || !is_amount);
         });
}

void ask_for_shape(DraftComponent& draft, const std::filesystem::path& topology_folder, Mistakes& mistakes) {
  ComponentPlan& plan = draft.plan;
  // Gathered first, since Mistakes::add() may throw, and a type may catch what it takes for its own errors.
  std::vector<std::pair<std::string, std::string>> found;
  const auto mistake = [&](std::string_view option, std::string message) {
    found.emplace_back(option, std::move(message));
  };
  try {
    plan.shape =
        plan.type->describe({plan.name, plan.options, plan.input_streams, plan.parallelism, topology_folder, mistake});
    draft.described = true;
  } catch (const std::exception& error) {
    mistake("", error.what());
  }
  draft.has_mistakes = !found.empty();
  for (const auto& [option, message] : found)
    if (!draft.keys.refused.contains(option))
      mistakes.add(draft.place_of(option), fmt::format("{}: {}", draft.title(), message));
}

void check_shape(const DraftComponent& draft, Mistakes& mistakes) {
  const Shape& shape = draft.plan.shape;
  if (draft.plan.parallelism > 1 && !shape.single_task_reason.empty())
    mistakes.add(draft.place_of("parallelism"), fmt::format(R"({} can have only one task: {}; remove "parallelism")",
                                                            draft.title(), shape.single_task_reason));
  for (const Stream& stream : shape.streams) {
    std::set<std::string_view> seen;
    for (const std::string& field : stream.fields)
      if (!seen.insert(field).second)
        mistakes.add(draft.place_of("outputs"),
                     fmt::format("{} would emit two fields called {}; rename one", draft.title(), preview(field)));
  }
}

}  // namespace

void describe_components(Drafts& drafts, const std::filesystem::path& topology_folder, Mistakes& mistakes) {
  for (DraftComponent& draft : drafts) {
    if (!find_input_streams(draft, drafts, mistakes)) continue;
    if (can_be_described(draft)) ask_for_shape(draft, topology_folder, mistakes);
    check_shape(draft, mistakes);
    settle_groupings(draft, drafts, mistakes);
  }
}

}  // namespace stormlite
