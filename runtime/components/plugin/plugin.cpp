// A component from a shared library. Only its own workers load the library; the command asks it questions in a
// process that is thrown away. Once made, the component is called directly, like a built-in one.
#include <algorithm>

#include <fmt/core.h>

#include "runtime/components/plugin/library.hpp"
#include "runtime/components/plugin/probe.hpp"
#include "runtime/topology/declarations.hpp"
#include "runtime/tuple/pack.hpp"

namespace stormlite {

template <>
void pack(TupleBuilder& to, const std::filesystem::path& object) {
  to.add(object.string());
}

template <>
std::filesystem::path unpack<std::filesystem::path>(Reader& from) {
  return unpack<std::string>(from);
}

namespace {

struct Description {
  Shape shape;
  std::vector<std::pair<std::string, std::string>> mistakes;
};

std::vector<OptionSpec> plugin_options() {
  return {{.name = "library", .kind = OptionKind::path, .help = "The shared library", .required = true},
          {"component", OptionKind::text, "Which of the library's types, if it registers several"}};
}

std::vector<OptionSpec> options_in_library(Section section, const Options& declared) {
  auto specs =
      unpacked<std::vector<OptionSpec>>(run_apart([&] { return packed(load_plugin(section, declared).options); }));
  for (const std::vector<OptionSpec>& taken : {plugin_options(), common_keys(section)})
    for (const OptionSpec& spec : specs)
      if (std::ranges::count(taken, spec.name, &OptionSpec::name) > 0)
        throw Error(fmt::format("a plugin cannot declare an option called \"{}\"; rename it", spec.name));
  return specs;
}

Description ask_library(Section section, Proposal proposal) {
  Description description;
  proposal.mistake = [&](std::string_view option, std::string message) {
    description.mistakes.emplace_back(option, std::move(message));
  };
  const ComponentType& type = load_plugin(section, proposal.options);
  description.shape = type.describe(proposal);
  const Role role = description.shape.role;
  if ((role == Role::spout || role == Role::replaying_spout) != (section == Section::spouts))
    throw Error(
        fmt::format("\"{}\" is registered as a {}, but its Shape has another role", type.name, name_of(section)));
  // One type cannot read another's state.
  if (role != Role::plain_bolt) description.shape.identity["component"] = type.name;
  return description;
}

ComponentType plugin_type(Section section) {
  open_types()["plugin"] = options_in_library;
  return {
      .name = "plugin",
      .section = section,
      .summary = "A C++ component in a shared library. It also takes the options that the library declares",
      .options = plugin_options(),
      .describe =
          [section](const Proposal& proposal) {
            auto [shape, mistakes] =
                unpacked<Description>(run_apart([&] { return packed(ask_library(section, proposal)); }));
            for (const auto& [option, message] : mistakes) proposal.mistake(option, message);
            return shape;
          },
      .create = [section](Context& context) { return load_plugin(section, context.info().options).create(context); },
      .emits_directly = true,
  };
}

const Registration spout(plugin_type(Section::spouts));
const Registration bolt(plugin_type(Section::bolts));

}  // namespace
}  // namespace stormlite
