#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/topology/draft.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

using Names = std::vector<std::string>;

struct Choice {
  Grouping grouping = Grouping::shuffle;
  Names fields;
};

bool takes_fields(Grouping grouping) { return grouping == Grouping::fields || grouping == Grouping::partial_key; }

// What the file asks for, if anything.
std::optional<Choice> written_choice(const DraftInput& input, Mistakes& mistakes) {
  const Options& options = input.keys.options;
  if (!input.keys.refused.empty() || (!options.has("grouping") && !options.has("fields"))) return std::nullopt;
  Choice choice{Grouping::fields, options.texts("fields")};
  if (options.has("grouping")) {
    uint8_t number = 0;
    while (name_of(Grouping{number}) != options.text("grouping")) ++number;
    choice.grouping = Grouping{number};
  }
  if (!takes_fields(choice.grouping) && options.has("fields")) {
    mistakes.add(input.place_of("fields"), fmt::format(R"(the grouping "{}" takes no "fields"; remove them, or )"
                                                       R"(change it to "fields")",
                                                       name_of(choice.grouping)));
    return std::nullopt;
  }
  return choice;
}

// Saved state is shared out among the tasks by the hash of whole keys, so tuples must be routed by the same hash.
Choice keyed_choice(const DraftComponent& bolt, const DraftInput& input, const std::optional<Choice>& written,
                    const Names& keys, Mistakes& mistakes) {
  Choice needed{keys.empty() ? Grouping::global : Grouping::fields, keys};
  if (!written) return needed;
  if (written->grouping == needed.grouping &&
      (written->fields.empty() || std::ranges::is_permutation(written->fields, keys)))
    return needed;
  if (bolt.plan.parallelism == 1) return *written;
  const std::string state =
      keys.empty() ? "has one state for all tuples" : fmt::format("keeps its state by {}", fmt::join(keys, ", "));
  mistakes.add(input.place_of("grouping"),
               fmt::format(R"({} {}, and this grouping would split its keys among its {} tasks or send them to the )"
                           R"(wrong one; remove "grouping" and "fields")",
                           bolt.title(), state, bolt.plan.parallelism));
  return needed;
}

std::vector<size_t> key_positions(const Names& names, const InputStream& stream, FilePlace place, Mistakes& mistakes) {
  std::vector<size_t> positions;
  for (const std::string& name : names) {
    if (std::ranges::count(stream.fields, name) > 0)
      positions.push_back(stream.position_of(name));
    else
      mistakes.add(place, fmt::format("\"{}\" emits no field {} to group by; {}", stream.component, preview(name),
                                      suggest(name, stream.fields, "fields")));
  }
  return positions;
}

}  // namespace

void settle_groupings(DraftComponent& bolt, const Drafts& drafts, Mistakes& mistakes) {
  const auto& keys = bolt.plan.shape.keys;
  if (!keys.empty() && keys.size() != bolt.inputs.size())
    return mistakes.add(bolt.node->key_place, fmt::format("{} declares keys for {} inputs, but has {}", bolt.title(),
                                                          keys.size(), bolt.inputs.size()));
  for (size_t index = 0; index < bolt.inputs.size(); ++index) {
    const DraftInput& input = bolt.inputs[index];
    const InputStream& stream = bolt.plan.input_streams[index];
    const std::optional<Choice> written = written_choice(input, mistakes);
    const Choice choice =
        keys.empty() ? written.value_or(Choice{}) : keyed_choice(bolt, input, written, keys[index], mistakes);
    if (takes_fields(choice.grouping) && choice.fields.empty() && bolt.described)
      mistakes.add(input.place_of("grouping"), fmt::format(R"(the grouping "{}" needs "fields": some of {})",
                                                           name_of(choice.grouping), fmt::join(stream.fields, ", ")));

    const auto& streams = drafts[*input.from].plan.shape.streams;
    const auto stream_id =
        static_cast<StreamId>(std::ranges::find(streams, stream.name, &Stream::name) - streams.begin());
    // A type reports its own missing keys, at the option that names them.
    const bool reported = bolt.has_mistakes && !keys.empty() && choice.fields == keys[index];
    bolt.plan.inputs.push_back(
        {*input.from, stream_id, choice.grouping,
         reported ? std::vector<size_t>() : key_positions(choice.fields, stream, input.place_of("fields"), mistakes)});
  }
}

void check_direct_streams(const Drafts& drafts, Mistakes& mistakes) {
  std::map<std::pair<size_t, StreamId>, std::pair<const DraftComponent*, bool>> first_readers;
  for (const DraftComponent& bolt : drafts) {
    for (size_t index = 0; index < bolt.plan.inputs.size(); ++index) {
      const InputPlan& input = bolt.plan.inputs[index];
      const bool direct = input.grouping == Grouping::direct;
      const std::optional<size_t> from = bolt.inputs[index].from;
      if (const ComponentType* type = from ? drafts[*from].plan.type : nullptr; direct && type && !type->emits_directly)
        mistakes.add(bolt.inputs[index].place_of("grouping"),
                     fmt::format(R"({} never names a task, as the grouping "direct" needs; use "fields" or "shuffle")",
                                 drafts[*from].title()));
      const auto [other, other_direct] =
          first_readers.try_emplace({input.from, input.stream}, &bolt, direct).first->second;
      if (direct != other_direct)
        mistakes.add(bolt.inputs[index].place_of("grouping"),
                     fmt::format(R"({} reads this stream with the grouping "direct" and {} does not, but a stream is )"
                                 R"(direct for all or for none; give one of them a stream of its own)",
                                 (direct ? bolt : *other).title(), (direct ? *other : bolt).title()));
    }
  }
}

}  // namespace stormlite
