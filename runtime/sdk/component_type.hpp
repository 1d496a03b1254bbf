#pragma once

#include <memory>

#include "runtime/sdk/context.hpp"

namespace stormlite {

enum class Role : uint8_t {
  spout,
  replaying_spout,  // Storm's contract: it hears each failure, replays by itself, and lives through rollbacks
  plain_bolt,
  committing_bolt,
};

enum class IfExists : uint8_t { refuse, append, replace };

struct WrittenFile {
  std::filesystem::path path;
  IfExists if_exists = IfExists::refuse;
};

// What a component will do, known before it runs.
struct Shape {
  Role role = Role::plain_bolt;
  std::vector<Stream> streams;

  // The fields of each input by which it keeps state: none, or one list for each input. They become that input's
  // grouping, and a grouping that would split a key is refused. An empty list is one key for all tuples.
  std::vector<std::vector<std::string>> keys;
  std::optional<Duration> tick;
  bool checks_input = false;  // call CommittingBolt::check()

  bool finite = false;          // a spout whose input ends
  std::optional<double> rate;   // a spout's messages a second, over all its tasks
  bool consumes_input = false;  // what the spout reads is gone for other readers, as in a consumer group

  std::string single_task_reason;  // if set, a parallelism above 1 is refused in these words
  bool rescalable = true;          // it can resume from the saved states of another number of tasks
  std::string inexact_reason;      // if set, `validate` calls it "at least once" in these words

  // What its saved state depends on, by option name. Resuming with other values is refused. Only hashes are stored.
  std::map<std::string, std::string> identity;
  std::vector<std::string> reads;  // paths or globs, which no sink may write to
  std::vector<WrittenFile> writes;
};

// What a component type is asked to describe.
struct Proposal {
  const std::string& name;
  const Options& options;
  const std::vector<InputStream>& inputs;
  size_t parallelism;
  const std::filesystem::path& topology_folder;
  // Records a mistake at an option's place in the file, or at the component's if `option` is empty. The message
  // includes the likely fix. Throwing Error does the same, but leaves the components downstream unchecked.
  std::function<void(std::string_view option, std::string message)> mistake;
};

enum class Section : uint8_t { spouts, bolts };

struct ComponentType {
  std::string name;
  Section section;
  std::string summary;
  std::vector<OptionSpec> options;
  // Runs in the command's process, before any worker exists. It leaves no thread behind and changes nothing.
  std::function<Shape(const Proposal&)> describe;
  // Returns the Spout, Bolt or CommittingBolt that the shape's role promised.
  std::function<std::unique_ptr<Component>(Context&)> create;
  bool emits_directly = false;  // it can name the task that gets a tuple
};

template <class Concrete>
std::unique_ptr<Component> construct(Context& context) {
  return std::make_unique<Concrete>(context);
}

// A component's file ends with:  const Registration registration({.name = "split", ...});
struct Registration {
  explicit Registration(ComponentType type);
};

// Spouts, then bolts, each by name.
std::vector<const ComponentType*> component_types();
const ComponentType* find_component_type(Section section, std::string_view name);

}  // namespace stormlite
