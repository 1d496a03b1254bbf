#include "runtime/topology/load.hpp"

#include <fstream>

#include <fmt/core.h>

#include "runtime/topology/declarations.hpp"
#include "runtime/topology/draft.hpp"
#include "runtime/topology/params.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

class Loader {
 public:
  Loader(std::string_view text, const std::filesystem::path& file)
      : mistakes_(file, text),
        folder_(std::filesystem::weakly_canonical(std::filesystem::absolute(file).parent_path())),
        reader_(folder_, mistakes_),
        document_(parse_document(text, mistakes_)),
        topology_{.file = folder_ / file.filename()} {}

  Topology load(const Overrides& overrides) && {
    if (!document_.is(Type::object)) {
      mistakes_.add(document_.place, "a topology is an object with a name, spouts and bolts, not " + document_.shown());
      mistakes_.throw_if_any();
    }
    put_in_params(document_, overrides.params, mistakes_);
    keys_ = reader_.read(document_, topology_keys(), "the topology");
    read_name(overrides.name);
    if (const Node* settings = object("settings")) read_settings(*settings);

    Drafts drafts;
    if (const Node* spouts = object("spouts")) {
      if (spouts->children.empty()) mistakes_.add(spouts->place, "the topology needs at least one spout");
      read_components(*spouts, Section::spouts, drafts, reader_, mistakes_);
    }
    if (const Node* bolts = object("bolts")) read_components(*bolts, Section::bolts, drafts, reader_, mistakes_);
    check_task_count(drafts);
    put_in_order(drafts, mistakes_);
    describe_components(drafts, folder_, mistakes_);
    check_direct_streams(drafts, mistakes_);
    check_written_files(drafts, topology_.file, mistakes_);
    mistakes_.throw_if_any();

    for (DraftComponent& draft : drafts) topology_.components.push_back(std::move(draft.plan));
    topology_.secrets = mistakes_.secrets();
    if (overrides.examine) overrides.examine(topology_, document_, mistakes_);
    mistakes_.throw_if_any();
    return std::move(topology_);
  }

 private:
  const Node* object(std::string_view key) {
    const Node* member = keys_.member(key);
    if (member != nullptr && member->is(Type::text) && keys_.options.has(key))
      mistakes_.add(member->place, fmt::format("\"{}\" cannot come from text; write it out in the file", key));
    return member != nullptr && member->is(Type::object) ? member : nullptr;
  }

  void read_name(const std::optional<std::string>& given) {
    const Node* written = keys_.member("name");
    const FilePlace place = written != nullptr ? written->place : document_.place;
    if (!given && !keys_.options.has("name")) {
      if (!keys_.refused.contains("name")) mistakes_.add(place, R"(the topology needs a name; add "name": "...")");
      return;
    }
    if (!given && written->secret)
      return mistakes_.add(place, "the name is shown and stored, so it cannot come from the environment; use --name");
    topology_.name = given ? *given : keys_.options.text("name");
    if (const std::string objection = objection_to_name(topology_.name); !objection.empty())
      mistakes_.add(place, fmt::format("a topology cannot be called {}; {}", preview(topology_.name), objection));
  }

  void read_settings(const Node& node) {
    const CheckedObject given = reader_.read(node, setting_keys(), R"("settings")");
    Settings& settings = topology_.settings;
    settings.message_timeout = given.options.duration("message_timeout");
    settings.hang_timeout = given.options.duration("hang_timeout");
    settings.give_up_after = given.options.duration("give_up_after");
    settings.checkpoint_interval = given.options.duration("checkpoint_interval");
    settings.ackers = given.options.integer("ackers");
    if (given.options.has("max_pending")) settings.max_pending = given.options.integer("max_pending");
    if (given.options.has("workers")) settings.workers = given.options.integer("workers");

    const Node* attempts = given.member("max_attempts");
    if (attempts == nullptr || attempts->is(Type::null)) return;
    const OptionSpec count{.name = "max_attempts", .kind = OptionKind::integer, .minimum = 1, .maximum = 1e6};
    if (attempts->text == "unlimited")
      settings.max_attempts.reset();
    else if (const std::optional<Node> number = reader_.convert(*attempts, count, R"(; or write "unlimited")"))
      settings.max_attempts = number->number.integer();
  }

  void check_task_count(const Drafts& drafts) {
    size_t tasks = topology_.settings.ackers;
    const DraftComponent* largest = nullptr;
    for (const DraftComponent& draft : drafts) {
      tasks += draft.plan.parallelism;
      if (largest == nullptr || draft.plan.parallelism > largest->plan.parallelism) largest = &draft;
    }
    if (tasks > max_tasks)
      mistakes_.add(
          largest->place_of("parallelism"),
          fmt::format("the topology has {} tasks, ackers included, and the limit is {}; lower the parallelism", tasks,
                      max_tasks));
  }

  Mistakes mistakes_;
  std::filesystem::path folder_;
  OptionReader reader_;
  Node document_;
  CheckedObject keys_;
  Topology topology_;
};

}  // namespace

Topology load_topology(const std::filesystem::path& file, const Overrides& overrides) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(max_topology_bytes + 4, '\0');  // enough to see that it is too large, after a byte order mark
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) throw InvalidTopology(with_errno("cannot read the topology " + file.string()));
  text.resize(stream.gcount());
  return parse_topology(text, file, overrides);
}

Topology parse_topology(std::string_view text, const std::filesystem::path& file, const Overrides& overrides) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return Loader(text, file).load(overrides);
}

}  // namespace stormlite
