#include "cmd/examples.hpp"

#include <filesystem>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>

namespace stormlite {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::pair<std::string_view, std::string_view> example_files[] = {
#include "example_files.inc"
};

// An example is NAME.json, or NAME/topology.json with the files beside it. Either may name the shared data files
// that lie in topologies/ itself.
Example stand_alone(const std::string& name, const fs::path& file, std::string topology) {
  const fs::path folder = file.parent_path();
  boost::replace_all(topology, "topologies/" + file.string(), name + "/topology.json");
  boost::replace_all(topology, "topologies/" + name, name);
  Example example;
  for (const auto& [path, content] : example_files) {
    const std::string file_name = fs::path(path).filename();
    const std::string mention = '"' + fs::path(path).lexically_relative(folder).string() + '"';
    const bool is_its_own = !folder.empty() && fs::path(path).parent_path() == folder;
    if (!is_its_own && topology.find(mention) == std::string::npos) continue;
    example.files[file_name] = content;
    boost::replace_all(topology, mention, '"' + file_name + '"');
  }
  example.files["topology.json"] = topology;
  return example;
}

}  // namespace

std::string Example::introduction() const {
  std::istringstream topology(files.at("topology.json"));
  std::string text;
  for (std::string line; std::getline(topology, line) && line.starts_with("// ");)
    text += (text.empty() ? "" : "\n") + line.substr(3);
  return text;
}

std::string Example::summary() const {
  const std::string text = introduction();
  return text.substr(0, std::min(text.find(". "), text.find(".\n")));
}

std::map<std::string, Example> examples() {
  std::map<std::string, Example> found;
  for (const auto& [path, content] : example_files) {
    const fs::path file = path;
    if (file.has_parent_path() ? file.filename() != "topology.json" : file.extension() != ".json") continue;
    const std::string name = file.has_parent_path() ? file.parent_path() : file.stem();
    found[name] = stand_alone(name, file, std::string(content));
  }
  return found;
}

}  // namespace stormlite
